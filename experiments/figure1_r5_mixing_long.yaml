# @package _global_
defaults:
  - density_mixing_long
claim: "Figure 1, r = 5: the variance at the corollary's bandwidth, on the sticky chain with v = 0.5"
model: {smoothness: 5}
process: {size: 0.5, q: 1}
estimator: {kernel: epanechnikov6}
bandwidth: {scale: 0.5}
sizes: {min: 2**9, max: 2**15}
replications: 3000
loss: {part: stochastic}
expect: attained  # the variance is T^-v b^-2
