# @package _global_
defaults:
  - density_linear_long
claim: "(3.12): a short-memory linear process has the usual rate"
process: {theta: 1.5}
expect: attained  # 1/(Tb) rules, so 4/5
