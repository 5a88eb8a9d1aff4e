# @package _global_
defaults:
  - override /model: panel
  - override /process: iid
  - override /loss: mise
claim: "Theorem 5.1 with unequal smoothness: every other individual's design density has a cusp"
model: {function: x, individuals: 4, densities: ["1", "1 + abs(x)^0.5"], support: [-1, 1]}
bandwidth: {scale: 4}
loss: {interval: [-0.5, 0.5], quantile: 0.6}
sizes: {min: 2**6, max: 2**14, factor: 4}
replications: 800
expect: holds  # the roughest, s = 1/2, sets b = T^(-1/2), at which the variance 1/(Tb) attains 1/2
