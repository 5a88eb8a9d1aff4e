# @package _global_
# Written by `make conf`.
defaults: [/density_linear_long@_here_]
