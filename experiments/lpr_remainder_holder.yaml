# @package _global_
defaults:
  - lpr_remainder_as_printed
claim: "(2.9) as corrected: a second derivative of Hölder exponent 1/4 leaves the remainder h^2.25"
theory: {bound: h^4.5}
expect: attained  # the bias is the kernel's mean of |hu|^2.25, and the loss is its square
