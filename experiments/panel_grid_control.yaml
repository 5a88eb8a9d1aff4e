# @package _global_
defaults:
  - panel_grid_shared
claim: "Control: individuals do not average away the errors that they share"
theory: {bound: 1/(N*T*b) + T^-v / N}
replications: 200
expect: violated  # along N the error levels off at T^-u
