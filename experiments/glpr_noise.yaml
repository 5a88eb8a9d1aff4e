# @package _global_
defaults:
  - glpr_ar1
claim: "Proposition 6: GLPR's noise bound on the whole interval"
loss: {part: stochastic}
expect: holds  # as for LPR
