# @package _global_
defaults:
  - override /model: density
  - override /process: ar1
  - override /estimator: kde
  - override /bandwidth: power
  - override /loss: sup
process: {rho: 0.6}
bandwidth: {scale: 2, exponent: 1/5, log: true}
loss: {interval: [-2, 2]}
sizes: {min: 2**10, max: auto}
expect: holds
