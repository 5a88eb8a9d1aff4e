# @package _global_
defaults:
  - override /model: density
  - override /process: ma_inf
  - override /bandwidth: power
claim: "(3.12): a Gaussian process of size 0.3 converges at the usual bandwidth, where f' is not 0"
process: {theta: 0.65}
estimator: {kernel: gaussian}
loss: {at: 0.5}
sizes: {min: 2**8, max: 2**14, factor: 4}
replications: 1500
expect: attained  # the variance is f'^2 var(mean), so 2 theta - 1
