# The Euler-Maruyama scheme has strong order 1/2. The bound dt is violated.
defaults:
  - override /model: custom
label: euler_strong
model:
  _target_: euler.strong_error
theory:
  bound: dt^(1/2)
sizes:
  dt: [2**-4, 2**-5, 2**-6, 2**-7, 2**-8, 2**-9, 2**-10, 2**-11]
replications: 1000
