# @package _global_
defaults:
  - glpr_ar1
  - override /reference: glpr
  - override /theory: custom
claim: "A fixed wrong rho also satisfies Theorem 3, with the exponent 6/5 inside"
estimator: {rho: 0.3}
loss: {interval: [0.25, 0.75]}
theory: {bound: 1/(n*h) * (h^2 + sqrt(log(n)/(n*h)))}
sizes: {max: 2**18, work: 1}
replications: 400
expect: holds  # as for FLPR, without the factor n^(-1/2)
