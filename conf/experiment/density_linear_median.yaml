# @package _global_
# Written by `make conf`.
defaults: [/density_linear_median@_here_]
