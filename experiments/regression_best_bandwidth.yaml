# @package _global_
defaults:
  - regression_long_errors
  - override /bandwidth: optimal
  - override /theory: regression_independent
claim: "Corollary 4.2: the rate at the corollary's bandwidth"
bandwidth: {scale: 4}
loss: {quantile: null}
theory: {mode: in mean}  # which implies the bound in probability, and has an exact risk
sizes: {min: 2**6, max: 2**12, factor: 4}
replications: 1000
expect: attained  # the bias attains 4u/5, and the variance is smaller
