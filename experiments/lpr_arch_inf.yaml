# @package _global_
defaults:
  - lpr_ar1
  - override /noise: arch_inf
claim: "Theorem 1 with ARCH(inf) errors"
sizes: {min: 2**8, max: 2**16, factor: 4}
replications: 1600
expect: holds  # the errors are uncorrelated
