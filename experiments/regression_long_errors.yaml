# @package _global_
defaults:
  - override /model: regression
  - override /bandwidth: power
  - override /process: iid
  - override /noise: fgn
claim: "Theorem 4.1: an independent design with long-memory errors"
noise: {hurst: 0.8}
loss: {at: 0.5, quantile: 0.5}
sizes: {min: 2**6, max: 2**14, factor: 4}
replications: 2000
expect: holds  # u = 0.4 against the bound's 1/5, so faster
