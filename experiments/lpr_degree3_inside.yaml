# @package _global_
defaults:
  - lpr_degree3_derivative3
claim: "Corollary 1: degree 3, derivative 3, away from the boundary"
loss: {interval: [0.25, 0.75]}
sizes: {work: 0.25}
expect: holds  # the noise has its log factor here, so the limit is 1/9 itself
