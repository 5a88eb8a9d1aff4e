# @package _global_
defaults:
  - override /model: density
  - override /process: sticky
claim: "Proposition 3.1 is attained by the sticky chain, v = 3/2"
process: {size: 1.5, q: 0}
estimator: {kernel: uniform}
bandwidth: {scale: 0.6}
sizes: {min: 2**7, max: 2**13, factor: 4}
replications: 4000
expect: attained  # its variance is T^-1 b^-(1 + 1/v), so 12/17
