# @package _global_
defaults:
  - density_mixing_long
claim: "Figure 1, r = 5: the variance at the corollary's bandwidth, on the sticky chain with v = 3"
model: {smoothness: 5}
process: {size: 3, q: 1}
estimator: {kernel: epanechnikov6}
bandwidth: {scale: 0.5}
loss: {part: stochastic}
expect: holds  # the variance is 1/(Tb); its next term fades only as T^(-1/33), and still shows at 1e24
