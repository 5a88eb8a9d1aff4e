# @package _global_
defaults:
  - density_mixing_long
claim: "Theorem 3.2 is not sharp for 1 < v < 1 + 1/q_F"
process: {size: 1.5}
loss: {part: stochastic}
expect: holds  # at the theorem's bandwidth the variance has 17/23 against 16/23, so faster
