# @package _global_
defaults:
  - density_mixing_long
claim: "Theorem 3.2 is attained for v > 1 + 1/q_F"
process: {size: 4}
bandwidth: {scale: 0.4}
expect: attained  # the variance is 1/(Tb), so 4/5
