# @package _global_
defaults:
  - override /model: regression
  - override /bandwidth: power
  - override /process: sticky
claim: "Theorem 4.3: a sticky design with held errors, v = 1/2"
model: {errors: held}
process: {size: 0.5, q: 0.5}
bandwidth: {scale: 2}
loss: {at: 0, quantile: 0.5}
sizes: {min: 2**6, max: 2**14, factor: 4}
replications: 2500
expect: holds  # about 0.4 against the bound's 1/10
