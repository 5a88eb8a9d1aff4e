# @package _global_
defaults:
  - override /model: regression
  - override /bandwidth: power
  - override /process: sticky
claim: "Theorem 4.1 where its mixing term leads: a sticky design with v = 1/2 and independent errors"
process: {size: 0.5, q: 0.5}
loss: {at: 0, quantile: 0.5}
sizes: {min: 2**7, max: 2**13, factor: 4}
replications: 400
expect: holds  # 4/5 against the bound's 1/10, so faster
