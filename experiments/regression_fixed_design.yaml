# @package _global_
defaults:
  - override /model: fixed_design
  - override /noise: fgn
  - override /loss: mse
claim: "After Corollary 4.2: the fixed-design bound is loose"
noise: {hurst: 0.8}
bandwidth: {scale: 0.2}
loss: {at: 0.25, part: stochastic}
sizes: {min: 2**8, max: auto}
replications: 1500
expect: holds  # the variance is (Tb)^-u: 0.368 against 0.32, so faster
