# @package _global_
# Written by `make conf`.
defaults: [/lpr_uniform_rho@_here_]
