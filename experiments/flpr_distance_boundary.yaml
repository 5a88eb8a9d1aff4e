# @package _global_
defaults:
  - flpr_distance
  - override /theory: custom
claim: "Beyond Theorem 3: on [0, 1], FLPR - GLPR has the exponent 13/10"
theory: {bound: n^(-1/2) / (n*h)}
sizes: {min: 2**8, max: 2**16, factor: 4}
replications: 6000
expect: holds  # the error in rho times the first observation's weight
