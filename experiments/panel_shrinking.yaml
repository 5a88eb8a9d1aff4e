# @package _global_
defaults:
  - override /model: panel
  - override /process: iid
  - override /noise: fgn
  - override /common_noise: fgn
  - override /bandwidth: formula
  - override /theory: custom
claim: "(5.8) as corrected, with a bandwidth that shrinks with N, and N = T^0.4"
model: {function: x^2, individuals: 2*T^0.4}
noise: {hurst: 0.9}
common_noise: {hurst: 0.7}
bandwidth: {formula: (N^(5/12) * T^(1/6))^(-1/5)}
loss: {at: 0}
theory:
  bound: (N^zeta * T^delta)^(-4/5) * (1 + (N^zeta * T^(delta - gamma))^(u/gamma) + N^(zeta*v/delta - 1))
  params: {zeta: 5/12, delta: 1/6, gamma: 1/2}
sizes: {min: 2**3, max: 2**9, factor: 4}
replications: 400
expect: attained  # the bracket tends to its term 1, which is the squared bias, so 4/15
