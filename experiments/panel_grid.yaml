# @package _global_
defaults:
  - override /model: panel
  - override /process: iid
  - override /noise: fgn
  - override /common_noise: fgn
  - override /bandwidth: power
  - override /theory: panel
claim: "Theorem 5.1 on a grid of N by T, where the own dependence leads: u = 0.9 and v = 0.5"
model: {noise_share: 0.01}
noise: {hurst: 0.75}
common_noise: {hurst: 0.55}
bandwidth: {scale: 1.5}
loss: {at: 0.5, quantile: 0.8}
sizes:
  values:
    N: [1, 4, 16, 64]
    T: [8, 32, 128, 512]
replications: 3000
expect: holds  # each term of the error, T^-u and T^-v / N among them, is below a term of the bound
