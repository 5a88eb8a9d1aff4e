# @package _global_
defaults:
  - override /model: regression
  - override /loss: mise
claim: "Theorem 4.1 and Corollary 4.2 in two dimensions"
model: {dimension: 2}
bandwidth: {scale: 2}
loss: {interval: [-1, 1], quantile: 0.65}
sizes: {min: 2**8, max: 2**16, factor: 4}
replications: 900
expect: holds  # geometric mixing gives b^4 + 1/(T b^2), so 2/3
