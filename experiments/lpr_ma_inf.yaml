# @package _global_
defaults:
  - lpr_ar1
  - override /noise: ma_inf
claim: "Theorem 1 with short-memory MA(inf) errors"
noise: {theta: 2}
sizes: {work: 0.25}
expect: holds  # summable covariances give the variance 1/(nh)
