# @package _global_
defaults:
  - override /model: density
  - override /process: fgn
  - override /theory: density_mixing
claim: "(4.4): the variance in two dimensions, on Gaussian data of size 0.6"
model: {dimension: 2}
process: {hurst: 0.7}
estimator: {kernel: gaussian}
bandwidth: {scale: 0.4}
sizes: {min: 2**8, max: 2**14, factor: 4}
replications: 600
loss: {part: stochastic}
expect: holds  # at the mode the variance is 1/(T b^2), so 17/20 against 3/10: Gaussian data cannot test this term
