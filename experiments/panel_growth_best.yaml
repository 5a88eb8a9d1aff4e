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
loss: {at: 0.5, quantile: 0.5}
sizes: {min: 2**3, max: 2**11, factor: 4}
replications: 1200
expect: holds  # kappa = 0.4 is the smallest that gives 2u/3
