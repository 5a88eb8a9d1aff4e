# @package _global_
defaults:
  - density_mixing_long
claim: "Figure 1, r = 5: the variance at the corollary's bandwidth, on the sticky chain with v = 1.5"
model: {smoothness: 5}
process: {size: 1.5, q: 1}
estimator: {kernel: epanechnikov6}
bandwidth: {scale: 1.5}
loss: {part: stochastic}
expect: holds  # the bound is not sharp here
