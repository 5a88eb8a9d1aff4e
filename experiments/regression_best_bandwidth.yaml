# @package _global_
defaults:
  - regression_long_errors
  - override /bandwidth: optimal
claim: "Corollary 4.2: the rate at the corollary's bandwidth"
bandwidth: {scale: 1.2}
sizes: {min: 2**6, max: 2**14, factor: 4}
replications: 1500
expect: holds  # the bias attains 4u/5, and the variance is smaller
