# @package _global_
defaults:
  - override /model: panel
  - override /process: fgn
  - override /noise: fgn
  - override /common_process: fgn
  - override /common_noise: fgn
claim: "Theorem 5.1 and Corollary 5.2 on a Gaussian panel, u = 0.6 and v = 0.8"
model: {individuals: 4}
process: {hurst: 0.6}
noise: {hurst: 0.6}
common_process: {hurst: 0.7}
common_noise: {hurst: 0.7}
loss: {at: 0.5, quantile: 0.8}
sizes: {min: 2**4, max: 2**12, factor: 4}
replications: 800
expect: holds  # the bias attains 2u/3, and the variance is smaller
