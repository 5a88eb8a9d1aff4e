# @package _global_
defaults:
  - density_linear_long
  - override /theory: custom
claim: "Beyond (3.12): at the median a Gaussian process's exponent doubles"
loss: {at: 0}
theory: {bound: b^4 + 1/(T*b) + T^(-2*u)}
expect: attained  # f' = 0 leaves the second Hermite term, T^(-2u)
