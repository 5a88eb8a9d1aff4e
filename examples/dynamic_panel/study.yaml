# The within estimator of a dynamic panel. Without its 1/T, the bound is violated along N.
defaults:
  - override /model: custom
label: dynamic_panel
model:
  _target_: within.error
theory:
  bound: 1/sqrt(N*T) + 1/T
sizes:
  N: [4, 16, 64, 256]
  T: [8, 32, 128, 512]
replications: 400
