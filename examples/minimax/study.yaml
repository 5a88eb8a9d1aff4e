# The minimax rate for a Lipschitz function at a point. No one truth is the worst: it narrows with the bandwidth.
defaults:
  - override /model: custom
label: minimax
model:
  _target_: bump.error
theory:
  bound: n^(-2/3)
over:
  width: {between: [0.001, 1]}
sizes: [1e2, 1e3, 1e4, 1e5, 1e6, 1e7]
replications: 1000
expect: holds  # the bias is at most h and the variance of order 1/(nh), for every width; the bias peaks at 0.6 h
