# @package _global_
defaults:
  - lpr_ar1
  - override /estimator: flpr
claim: "Theorem 4: FLPR has the rate of LPR"
sizes: {max: 2**18, factor: 4}
replications: 600
expect: holds  # it differs from GLPR by a smaller order
