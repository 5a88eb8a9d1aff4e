# @package _global_
defaults:
  - lpr_almost_sure
  - override /estimator: glpr
claim: "Theorem 2 along single paths"
expect: holds  # on each path GLPR - LPR is of smaller order than the bound
