# @package _global_
defaults:
  - glpr_ar1
claim: "Proposition 6: GLPR's noise bound is attained"
loss: {part: stochastic}
expect: attained  # as for LPR
