# @package _global_
defaults:
  - lpr_ar1
  - override /theory: custom
claim: "Control: a mistuned bandwidth misses the optimal rate"
bandwidth: {exponent: 1/2}
theory: {bound: (log(n)/n)^(2/5)}
sizes: {work: 0.1}
expect: violated  # the noise has the exponent (1 - 1/2)/2 = 1/4, against 2/5
