# @package _global_
defaults:
  - flpr_distance
  - override /theory: custom
claim: "Beyond Theorem 3: on [0, 1], FLPR - GLPR has the exponent 13/10"
theory: {bound: n^(-1/2) / (n*h)}
sizes: {max: 2**18, factor: 4}
replications: 3000
expect: holds  # the error in rho times the first observation's weight
