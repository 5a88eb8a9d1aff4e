# Soft thresholding of a sparse mean. Without its s, the bound is violated along s.
defaults:
  - override /model: custom
label: soft_thresholding
model:
  _target_: thresholding.error
theory:
  bound: sqrt(s*log(p)/n)
sizes:
  n: [100, 400, 1600, 6400]
  p: [64, 256, 1024, 4096]
  s: [2, 8, 32]
replications: 100
