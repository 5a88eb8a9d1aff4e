# @package _global_
defaults:
  - override /model: regression
  - override /bandwidth: power
  - override /loss: mise
  - override /theory: regression_joint
claim: "Corollary 4.4: errors that hold the design's next innovation"
model: {errors: lead}
loss: {quantile: 0.75}
sizes: {min: 2**9, max: 2**17, factor: 4}
replications: 1200
expect: holds  # geometric mixing gives 4/5
