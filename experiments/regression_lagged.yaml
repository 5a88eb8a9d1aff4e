# @package _global_
defaults:
  - override /model: autoregression
  - override /loss: mise
claim: "Theorem 4.3 on a nonlinear autoregression, whose regressor is the lagged response"
bandwidth: {scale: 1.5}
loss: {quantile: 0.75}
sizes: {min: 2**6, max: 2**14, factor: 4}
replications: 3000
expect: holds  # the chain mixes geometrically, so 4/5
