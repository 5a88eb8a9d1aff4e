# @package _global_
defaults:
  - lpr_remainder_as_printed
claim: "(2.9) as corrected: with a Lipschitz second derivative the remainder is O(h^3)"
model: {function: "abs(x - 1/2)^3"}
expect: attained  # m''(1/2) = 0, so the bias there is the remainder, h^3 times the kernel's third absolute moment
