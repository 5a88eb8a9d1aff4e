# @package _global_
defaults:
  - override /model: density
  - override /process: fgn
claim: "Figure 1, r = 1: the variance on a Gaussian linear process with v = 0.4"
model: {smoothness: 1}
process: {hurst: 0.8}
estimator: {kernel: gaussian}
bandwidth: {scale: 1}
loss: {at: 0.9, part: stochastic}
sizes: {min: 2**7, max: 2**15, factor: 4}
replications: 1500
expect: holds  # f'^2 var(mean) rules
