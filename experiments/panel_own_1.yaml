# @package _global_
defaults:
  - override /model: panel
  - override /process: iid
  - override /noise: fgn
  - override /common_noise: fgn
  - override /bandwidth: optimal
  - override /theory: panel
claim: "Corollary 5.3: one individual, where the own dependence is the stronger, u = 0.9 and v = 0.2"
model: {function: "0", individuals: 1}
noise: {hurst: 0.9}
common_noise: {hurst: 0.55}
bandwidth: {scale: 1}
loss: {at: 0.5}
sizes: {min: 2**4, max: 2**10, factor: 4}
replications: 1000
theory: {mode: in mean}  # which implies the bound in probability, and has an exact risk
expect: holds  # the variance is T^-min(u, v), below the bound's
