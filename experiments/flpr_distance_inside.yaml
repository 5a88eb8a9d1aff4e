# @package _global_
defaults:
  - flpr_distance_boundary
  - override /theory: custom
claim: "Beyond Theorem 3: inside, FLPR - GLPR has the exponent 17/10"
loss: {interval: [0.25, 0.75]}
theory: {bound: n^(-1/2) / (n*h) * (h^2 + sqrt(log(n)/(n*h)))}
replications: 1000
expect: holds  # the error in rho, times 1/(nh), times the error of the local slope
