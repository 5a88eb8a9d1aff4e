# @package _global_
defaults:
  - lpr_bias_even_boundary
claim: "Proposition 2: for even p - j the bias is one order faster inside"
loss: {interval: [0.2, 0.8]}
expect: holds  # symmetry cancels h m', so 2/3 against 1/3
