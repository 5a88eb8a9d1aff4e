# @package _global_
defaults:
  - density_minimal_long
claim: "Theorem 3.2 is attained for v < 1"
process: {q: 0.5}
estimator: {kernel: epanechnikov}
bandwidth: {scale: 1}
expect: attained  # the variance is T^-v b^-2, so 1/3
