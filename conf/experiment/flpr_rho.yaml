# @package _global_
# Written by `make conf`.
defaults: [/flpr_rho@_here_]
