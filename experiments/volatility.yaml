# @package _global_
defaults:
  - override /model: volatility
  - override /bandwidth: power
  - override /loss: mise
claim: "Remark 4.2 with its term 1/(Tb) restored"
loss: {quantile: 0.75}
sizes: {min: 2**9, max: 2**17, factor: 4}
replications: 2000
expect: holds  # the errors eta^2 - 1 are independent, so 4/5
