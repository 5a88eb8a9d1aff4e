# @package _global_
defaults:
  - override /model: panel
  - override /common_process: ar1
  - override /common_noise: ar1
  - override /loss: mise
claim: "Theorem 5.1 in two dimensions"
model: {dimension: 2, individuals: 4}
bandwidth: {scale: 0.7}
loss: {interval: [-1, 1], quantile: 0.5}
sizes: {min: 2**8, max: 2**16, factor: 4}
replications: 200
expect: holds  # geometric mixing gives b^4 + 1/(T b^2), so 2/3
