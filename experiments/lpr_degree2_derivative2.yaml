# @package _global_
defaults:
  - lpr_degree0_derivative0
claim: "Corollary 1: degree 2, derivative 2"
estimator: {degree: 2, derivative: 2}
bandwidth: {scale: 0.5}
expect: holds  # both terms have the order of the bound at its best bandwidth
