# @package _global_
defaults:
  - lpr_ar1
  - override /estimator: glpr
claim: "Theorem 2: GLPR has the rate of LPR"
sizes: {work: 0.6}
expect: holds  # whitening changes the weights by O(1/(nh))
