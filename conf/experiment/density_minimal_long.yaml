# @package _global_
# Written by `make conf`.
defaults: [/density_minimal_long@_here_]
