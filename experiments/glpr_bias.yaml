# @package _global_
defaults:
  - glpr_ar1
claim: "Proposition 5: GLPR's bias bound is attained"
loss: {part: bias}
replications: 2
expect: attained  # as for LPR
