# @package _global_
defaults:
  - override /model: panel
  - override /process: iid
  - override /noise: sticky
  - override /common_noise: sticky
  - override /bandwidth: power
  - override /loss: mise
  - override /theory: custom
claim: "Remark 5.2: under (4.3) a panel's errors count by their covariances, however slowly they mix"
model: {individuals: 4, noise_scale: sqrt(1 + x^2/2)}
noise: {size: 0.3, q: 1}
common_noise: {size: 0.3, q: 1}
theory: {bound: b^4 + 1/(T*b)}
sizes: {min: 2**6, max: 2**14, factor: 4}
replications: 900
expect: holds  # fresh signs leave the errors uncorrelated, so 4/5, where Theorem 5.1 gives no rate
