# @package _global_
defaults:
  - override /model: regression
  - override /bandwidth: power
  - override /process: fgn
  - override /loss: mise
  - override /theory: custom
claim: "Beyond Theorem 4.1: a long-memory design keeps the rate for independent data"
process: {hurst: 0.7}
loss: {quantile: 0.75}
theory: {bound: b^4 + 1/(T*b)}
sizes: {min: 2**9, max: 2**17, factor: 4}
replications: 900
expect: holds  # given the design, the errors are independent
