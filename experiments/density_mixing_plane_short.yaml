# @package _global_
defaults:
  - override /model: density
  - override /process: ma_inf
  - override /theory: density_mixing
claim: "(4.4): in two dimensions the variance attains the bound for v > 1 + 1/q_F"
model: {dimension: 2}
process: {theta: 3}
estimator: {kernel: gaussian}
bandwidth: {scale: 0.4}
loss: {part: stochastic}
sizes: {min: 2**8, max: 2**14, factor: 4}
replications: 600
expect: attained  # it is 1/(T b^2), so 2/3
