# @package _global_
defaults:
  - lpr_ar1
  - override /noise: arch_inf
claim: "Theorem 1 with ARCH(inf) errors"
sizes: {max: 2**18, factor: 4}
replications: 400
expect: holds  # the errors are uncorrelated
