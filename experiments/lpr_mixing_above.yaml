# @package _global_
defaults:
  - lpr_ar1
  - override /noise: sticky
claim: "Theorem 1 with errors that mix polynomially, just above the threshold of A.7"
noise: {size: 8}
sizes: {min: 2**8, max: 2**16, factor: 4}
replications: 2000
expect: holds  # with all moments and phi = 1/5 the threshold is 15/2
