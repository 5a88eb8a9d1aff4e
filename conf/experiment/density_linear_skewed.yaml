# @package _global_
# Written by `make conf`.
defaults: [/density_linear_skewed@_here_]
