# @package _global_
defaults:
  - density_mixing_long
claim: "Figure 1, r = 1: the variance at the corollary's bandwidth, on the sticky chain with v = 3"
model: {smoothness: 1}
process: {size: 3, q: 1}
estimator: {kernel: epanechnikov}
bandwidth: {scale: 0.4}
loss: {part: stochastic}
expect: attained  # the variance is 1/(Tb)
