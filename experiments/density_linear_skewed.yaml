# @package _global_
defaults:
  - density_linear_long
claim: "(3.8) with exponential innovations"
process: {theta: 0.7, innovation: exponential}
estimator: {kernel: epanechnikov}
bandwidth: {scale: 0.6}
loss: {at: 0.7}
sizes: {min: 2**7, max: 2**15, factor: 2}
replications: 4000
expect: holds  # f'^2 var(mean) again, so 2 theta - 1 = 0.4
