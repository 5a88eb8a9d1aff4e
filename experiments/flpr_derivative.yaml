# @package _global_
defaults:
  - lpr_degree2_derivative1
  - override /estimator: flpr
claim: "Corollary 2: FLPR's first derivative, at degree 2"
sizes: {min: 2**8, max: 2**16, factor: 4, work: 1}
replications: 1500
expect: holds  # 2/7, as for LPR
