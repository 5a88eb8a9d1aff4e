# @package _global_
defaults:
  - override /model: panel
  - override /process: sticky
  - override /common_process: sticky
  - override /bandwidth: power
claim: "Theorem 5.1 on a sticky panel with held errors"
model: {individuals: 4, errors: held}
process: {size: 1.5, q: 1}
common_process: {size: 3, q: 1}
bandwidth: {scale: 2, exponent: 1/3}
loss: {at: 0, quantile: 0.8}
sizes: {min: 2**5, max: 2**13, factor: 4}
replications: 1000
expect: holds  # the variance T^-1 b^-(1 - q_FG + (1 + q_FG)/v) has 5/9 against 1/2, and the bias is negligible
