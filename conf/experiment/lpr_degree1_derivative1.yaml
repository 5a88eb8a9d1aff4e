# @package _global_
# Written by `make conf`.
defaults: [/lpr_degree1_derivative1@_here_]
