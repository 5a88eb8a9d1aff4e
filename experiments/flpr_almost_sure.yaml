# @package _global_
defaults:
  - lpr_almost_sure
  - override /estimator: flpr
claim: "Theorem 4 along single paths"
expect: holds  # on each path the estimate of rho converges, so FLPR nears GLPR
