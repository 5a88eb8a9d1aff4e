# @package _global_
defaults:
  - override /model: density
  - override /process: ma_inf
claim: "Figure 1, r = 5: the variance on a Gaussian linear process with v = 1.5"
model: {smoothness: 5}
process: {theta: 1.5}
estimator: {kernel: epanechnikov6}
bandwidth: {scale: 0.3}
loss: {at: 0, part: stochastic}
sizes: {min: 2**7, max: 2**15, factor: 4}
replications: 3000
expect: holds  # the variance is 1/(Tb)
