# A sample proportion has the rate 1/n uniformly over p. With theory.bound=p*(1-p)/n, the constant is 1.
defaults:
  - override /model: custom
label: proportion
model:
  _target_: proportion.error
theory:
  bound: 1/n
over:
  p: {between: [0, 1]}
sizes: [1e1, 1e2, 1e3, 1e4, 1e5, 1e6]
replications: 2000
expect: holds  # the risk is p(1 - p)/n, which is largest at p = 1/2
