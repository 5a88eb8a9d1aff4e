# @package _global_
defaults:
  - lpr_degree2_derivative1
  - override /estimator: flpr
claim: "Corollary 2: FLPR's first derivative, at degree 2"
sizes: {max: 2**18, factor: 4}
replications: 200
expect: holds  # 2/7, as for LPR
