# @package _global_
defaults:
  - override /estimator: flpr
  - override /bandwidth: power
  - override /loss: rho
claim: "The estimate of rho has the exponent 1/2"
bandwidth: {scale: 0.5, exponent: 1/5, log: true}
sizes: {min: 2**10, max: 2**18, factor: 4}
replications: 3000
expect: holds  # its bias, 1/(nh) + h^4, is of smaller order
