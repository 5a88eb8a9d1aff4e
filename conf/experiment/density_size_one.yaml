# @package _global_
# Written by `make conf`.
defaults: [/density_size_one@_here_]
