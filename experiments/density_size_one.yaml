# @package _global_
defaults:
  - density_mixing_long
  - override /bandwidth: power
  - override /theory: custom
claim: "Theorem 3.2 at v = 1, with the log factor that it needs there"
process: {size: 1}
bandwidth: {scale: 1, exponent: 1/6}
sizes: {min: 2**6, max: 2**10, factor: 2}  # a stay as long as the series must not be too rare to draw
replications: 10000
loss: {part: stochastic}
theory: {bound: log(T) / (T * b^2)}
expect: attained  # the covariances min(b^(1+q), 1/t) / b^2 sum to log(T b^(1+q)) / b^2
