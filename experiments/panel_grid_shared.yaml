# @package _global_
defaults:
  - panel_grid_sharp
claim: "Beyond Theorem 5.1: on a grid of N by T, where the shared dependence leads: u = 0.4 and v = 0.6"
model: {function: "0", noise_share: 0.7}
noise: {hurst: 0.7}
common_noise: {hurst: 0.8}
bandwidth: {scale: 3}
expect: holds  # the estimate inherits the error of the shared mean, T^-u, whatever N is
