# @package _global_
defaults:
  - regression_joint_long
  - override /bandwidth: optimal
claim: "Theorem 4.3 and Corollary 4.4: held errors with v = 3/2"
model: {function: 2*x^2}
process: {size: 1.5, shape: uniform, sd: 3^(-1/2)}
bandwidth: {scale: 2*3^(1/2)}  # 2 over the design's standard deviation
sizes: {min: 2**7, max: 2**15, factor: 4}
replications: 2500
expect: holds  # the bias attains 16/23, and the variance has 17/23
