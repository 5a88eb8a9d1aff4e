# @package _global_
defaults:
  - density_minimal_short
claim: "Proposition 3.1 is attained by the sticky chain, v = 1/2"
process: {size: 0.5}
expect: attained  # its variance is T^-v b^-2, so 1/3
