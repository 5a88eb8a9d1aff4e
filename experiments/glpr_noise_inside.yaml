# @package _global_
defaults:
  - lpr_noise_inside
  - override /estimator: glpr
claim: "Proposition 6: GLPR's noise bound is attained away from the boundary"
expect: attained  # as for LPR
