# @package _global_
defaults:
  - density_mixing_plane
  - override /process: ma_inf
claim: "(4.4): in two dimensions the variance attains the bound for v > 1 + 1/q_F"
process: {theta: 3}
expect: attained  # it is 1/(T b^2), so 2/3
