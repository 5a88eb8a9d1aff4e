# @package _global_
defaults:
  - override /model: fixed_design
  - override /noise: ar1
  - override /estimator: lpr
  - override /bandwidth: power
  - override /loss: sup
claim: "Theorem 1's rate (log n/n)^(2/5) holds uniformly over AR(1) coefficients from 0 to 0.9"
model: {function: sin(2*pi*x)}
bandwidth: {scale: 0.5, exponent: 1/5, log: true}
loss: {interval: [0, 1]}
over:
  noise.rho: [0, 0.3, 0.6, 0.9]
sizes: {min: 2**10, max: auto}
expect: holds  # the bias is free of rho, and the noise goes as the long-run sd, which rises with rho and is finite
