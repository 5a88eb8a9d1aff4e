# @package _global_
defaults:
  - override /model: regression
  - override /bandwidth: power
  - override /process: fgn
claim: "Theorem 4.1: a long-memory design with independent errors"
process: {hurst: 0.7}
loss: {at: 0.5, quantile: 0.5}
sizes: {min: 2**8, max: 2**14}
replications: 400
expect: holds  # 4/5 against the bound's 1/5, so faster
