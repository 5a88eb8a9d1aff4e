# @package _global_
# Written by `make conf`.
defaults: [/glpr_wrong_rho_inside@_here_]
