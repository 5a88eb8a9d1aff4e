# @package _global_
defaults:
  - regression_long_errors
  - override /theory: custom
claim: "Beyond Theorem 4.1: long-memory errors cost T^-u, with no factor 1/b"
loss: {quantile: null}
theory: {bound: b^4 + 1/(T*b) + T^-u}
sizes: {min: 2**6, max: 2**12, factor: 4}
replications: 1000
expect: attained  # the estimate inherits the error of the errors' mean
