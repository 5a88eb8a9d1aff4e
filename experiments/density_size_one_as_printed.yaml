# @package _global_
defaults:
  - density_size_one
claim: "Control, a near miss: Theorem 3.2 as printed fails at v = 1"
theory: {bound: 1 / (T * b^2)}
expect: violated  # the variance over this bound grows as log T
