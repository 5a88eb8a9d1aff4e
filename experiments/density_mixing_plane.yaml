# @package _global_
defaults:
  - override /model: density
  - override /process: fgn
  - override /theory: density_mixing
claim: "(4.4): Theorem 3.2 in two dimensions, on Gaussian data of size 0.6"
model: {dimension: 2}
process: {hurst: 0.7}
estimator: {kernel: gaussian}
bandwidth: {scale: 0.4}
sizes: {min: 2**8, max: 2**14, factor: 4}
replications: 600
expect: attained  # the bias attains the bound, 0.3, and the variance is smaller
