# @package _global_
defaults:
  - override /model: panel
  - override /process: iid
  - override /noise: fgn
  - override /common_noise: fgn
  - override /bandwidth: optimal
  - override /theory: panel
claim: "Corollary 5.4: enough individuals give the rate of the shared dependence"
model: {individuals: 2*T^0.4, noise_share: 0.5}
noise: {hurst: 0.9}
common_noise: {hurst: 0.7}
bandwidth: {scale: 1}
loss: {at: 0.5}
sizes: {min: 2**3, max: 2**9, factor: 4}
replications: 500
theory: {mode: in mean}  # which implies the bound in probability, and has an exact risk
expect: attained  # kappa = 0.4 is the least that gives 2u/3, which the bias attains at the corollary's bandwidth
