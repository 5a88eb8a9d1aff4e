# @package _global_
# Written by `make conf`.
defaults: [/glpr_control_wrong_rho@_here_]
