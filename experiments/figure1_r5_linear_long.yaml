# @package _global_
defaults:
  - override /model: density
  - override /process: fgn
claim: "Figure 1, r = 5: the variance on a Gaussian linear process with v = 0.4"
model: {smoothness: 5}
process: {hurst: 0.8}
estimator: {kernel: epanechnikov6}
bandwidth: {scale: 3.5}
loss: {at: 0.9, part: stochastic}
sizes: {min: 2**6, max: 2**14, factor: 4}
replications: 9000
expect: holds  # f'^2 var(mean) rules
