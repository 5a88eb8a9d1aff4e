# @package _global_
# Written by `make conf`.
defaults: [/regression_joint_control@_here_]
