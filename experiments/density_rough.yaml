# @package _global_
defaults:
  - override /model: density
  - override /theory: density_mixing
claim: "Theorem 3.2 at the peak of a triangular density, where the smoothness is 1"
model: {function: 1 - abs(x), support: [-1, 1]}
process: {rho: 0.8}
bandwidth: {scale: 9}
sizes: {min: 2**6, max: 2**14, factor: 4}
replications: 3000
expect: holds  # the bias is -3b/8 and the variance 1/(Tb), so 2/3
