# @package _global_
defaults:
  - lpr_ar1
  - override /estimator: glpr
claim: "Theorem 2: GLPR has the rate of LPR"
expect: holds  # whitening changes the weights by O(1/(nh))
