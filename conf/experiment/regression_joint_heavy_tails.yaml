# @package _global_
# Written by `make conf`.
defaults: [/regression_joint_heavy_tails@_here_]
