# @package _global_
defaults:
  - lpr_noise_inside
  - override /theory: custom
claim: "Control, a near miss: the rate of the noise inside without its log factor"
theory: {bound: n^(-2/5)}
expect: violated  # the error over this bound grows as (log n)^(2/5)
