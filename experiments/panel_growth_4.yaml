# @package _global_
defaults:
  - override /model: panel
  - override /process: iid
  - override /noise: fgn
  - override /common_noise: fgn
  - override /bandwidth: power
  - override /theory: custom
claim: "Beyond Corollaries 5.3 and 5.4: with N = T^0.4 the exponent is min(4/5, u, v + kappa)"
model: {individuals: 2*T^0.4, noise_share: 0.5}
noise: {hurst: 0.9}
common_noise: {hurst: 0.7}
bandwidth: {scale: 1.5}
loss: {at: 0.5}
theory: {bound: b^4 + 1/(N*T*b) + T^-u + T^-v / N}
sizes: {min: 2**3, max: 2**9, factor: 4}
replications: 600
expect: attained  # the estimate inherits the errors of the shared mean, T^-u, and of the own means, T^-v / N
