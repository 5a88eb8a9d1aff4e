# @package _global_
defaults:
  - lpr_ar1
  - override /noise: garch
claim: "Theorem 1 with GARCH(1, 1) errors"
sizes: {min: 2**8, max: 2**16, factor: 4}
replications: 2400
expect: holds  # the errors are uncorrelated, mix geometrically and have enough moments for phi = 1/5
