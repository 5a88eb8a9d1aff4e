# @package _global_
defaults:
  - override /model: panel
  - override /process: sticky
  - override /common_process: sticky
claim: "Theorem 5.1 on a sticky panel with held errors"
model: {individuals: 4, errors: held}
process: {size: 1.5, q: 1}
common_process: {size: 3, q: 1}
loss: {at: 0, quantile: 0.5}
sizes: {min: 2**7, max: 2**13, factor: 4}
replications: 2500
expect: holds  # the bias attains the bound, and the variance is no larger
