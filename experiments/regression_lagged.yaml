# @package _global_
defaults:
  - override /model: autoregression
  - override /loss: mise
claim: "Theorem 4.3 on a nonlinear autoregression, whose regressor is the lagged response"
bandwidth: {scale: 1.5}
loss: {quantile: 0.75}
sizes: {min: 2**8, max: 2**16, factor: 4}
replications: 800
expect: holds  # the chain mixes geometrically, so 4/5
