# @package _global_
defaults:
  - lpr_bias_even_inside
  - override /bandwidth: power
  - override /theory: custom
claim: "Beyond Proposition 2: for even p - j the bias inside has the order h^(p + 2 - j)"
bandwidth: {scale: 0.5, exponent: 1/3, log: true}
theory: {bound: h^2}
expect: attained  # it is h^2 m''/10
