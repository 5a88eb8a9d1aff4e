# @package _global_
# Written by `make conf`.
defaults: [/regression_joint_control_plane@_here_]
