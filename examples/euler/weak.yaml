# The Euler-Maruyama scheme has weak order 1. The bound dt^2 is violated.
defaults:
  - override /model: custom
label: euler_weak
model:
  _target_: euler.weak_error
theory:
  bound: dt
sizes:
  dt: [2**-4, 2**-5, 2**-6, 2**-7, 2**-8, 2**-9, 2**-10, 2**-11]
replications: 50
