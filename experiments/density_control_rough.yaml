# @package _global_
defaults:
  - density_rough
  - override /bandwidth: power
  - override /theory: custom
claim: "Control: the peak of a triangular density misses the rate of a smooth one"
bandwidth: {scale: 1}
theory: {bound: b^4 + 1/(T*b)}
replications: 200
expect: violated  # the squared bias b^2 has 2/5, against 4/5
