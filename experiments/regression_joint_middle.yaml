# @package _global_
defaults:
  - regression_joint_long
claim: "Theorem 4.3: the variance under held errors with v = 3/2"
model: {function: "0"}
process: {size: 1.5, shape: uniform, sd: 3^(-1/2)}
bandwidth: {scale: 2, exponent: 0.3}
loss: {quantile: 0.8}
sizes: {min: 2**6, max: 2**14, factor: 4}
replications: 6000
expect: holds  # there is no bias, and the variance T^-1 b^-(1 - q_FG + (1 + q_FG)/v) has 0.55 against 0.475
