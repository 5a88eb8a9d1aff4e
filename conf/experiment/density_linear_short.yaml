# @package _global_
# Written by `make conf`.
defaults: [/density_linear_short@_here_]
