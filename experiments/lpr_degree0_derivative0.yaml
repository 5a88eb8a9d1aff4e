# @package _global_
defaults:
  - override /model: fixed_design
  - override /noise: ar1
  - override /estimator: lpr
  - override /bandwidth: optimal
  - override /loss: sup
claim: "Corollary 1: degree 0, derivative 0"
estimator: {degree: 0, derivative: 0}
bandwidth: {scale: 0.5}
loss: {interval: [0, 1]}
sizes: {min: 2**10, max: auto, work: 0.5}
expect: holds  # both terms have the order of the bound at its best bandwidth
