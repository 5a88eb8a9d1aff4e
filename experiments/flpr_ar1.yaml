# @package _global_
defaults:
  - lpr_ar1
  - override /estimator: flpr
claim: "Theorem 4: FLPR has the rate of LPR"
sizes: {min: 2**8, max: 2**16, factor: 4}
replications: 2000
expect: holds  # it differs from GLPR by a smaller order
