# @package _global_
defaults:
  - lpr_ar1
  - override /theory: custom
claim: "Control, a near miss: Theorem 1's rate, made faster by 0.01"
theory: {bound: (log(n)/n)^(2/5) / n^0.01}
sizes: {work: 0.25}
expect: violated  # lpr_ar1 attains 0.40, against 0.41
