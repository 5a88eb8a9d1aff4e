# @package _global_
defaults:
  - override /model: density
  - override /process: ma_inf
claim: "Figure 1, r = 1: the variance on a Gaussian linear process with v = 1.5"
model: {smoothness: 1}
process: {theta: 1.5}
estimator: {kernel: gaussian}
bandwidth: {scale: 1}
loss: {at: 0, part: stochastic}
sizes: {min: 2**7, max: 2**15, factor: 4}
replications: 1500
expect: holds  # the variance is 1/(Tb)
