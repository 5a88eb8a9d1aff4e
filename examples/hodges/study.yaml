# Hodges' estimator has a risk of order 1/n or less at every theta, but not uniformly in theta.
defaults:
  - override /model: custom
label: hodges
model:
  _target_: hodges.error
theory:
  bound: 1/n
over:
  theta: {between: [-1, 1]}
sizes: [1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8]
expect: violated  # just below theta = n^(-1/4) the estimate is nearly always 0, so the risk is theta^2 = n^(-1/2)
