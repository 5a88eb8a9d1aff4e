# @package _global_
defaults:
  - lpr_ar1
  - override /noise: iid
claim: "Control: tail index 2.2 with phi = 0.6, above 1 - 2/2.2"
noise: {innovation: t, df: 2.2}
bandwidth: {exponent: 0.6}
loss: {quantile: 0.5}
sizes: {max: 2**17}
expect: violated  # the largest error rules: 1 - phi - 1/2.2 < 0, against 0.2
