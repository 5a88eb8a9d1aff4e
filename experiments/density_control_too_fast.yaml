# @package _global_
defaults:
  - density_minimal_short
  - override /bandwidth: power
  - override /theory: custom
claim: "Control, a near miss: the variance in Proposition 3.1, made faster by 0.01"
bandwidth: {scale: 0.6, exponent: 3/17}
loss: {part: stochastic}
theory: {bound: T^-1.01 * b^-(1 + 1/v)}
expect: violated  # the sticky chain attains the proposition's 12/17
