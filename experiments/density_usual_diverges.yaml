# @package _global_
defaults:
  - density_minimal_short
  - override /bandwidth: power
claim: "Section 3.2: under the usual bandwidth the MSE of a nonlinear process diverges"
process: {size: 0.3}
expect: attained  # T^-v b^-2 grows as T^(1/10) at v = 0.3
