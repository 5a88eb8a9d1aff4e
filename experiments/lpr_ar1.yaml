# @package _global_
defaults:
  - override /model: fixed_design
  - override /noise: ar1
  - override /estimator: lpr
  - override /bandwidth: power
  - override /loss: sup
claim: "Theorem 1, Corollary 1: local linear regression under AR(1) errors has the sup-norm rate (log n/n)^(2/5)"
model: {function: sin(2*pi*x)}
bandwidth: {scale: 0.5, exponent: 1/5, log: true}
loss: {interval: [0, 1]}
sizes: {min: 2**10, max: auto}
expect: holds  # bias and noise both have this order at this bandwidth
