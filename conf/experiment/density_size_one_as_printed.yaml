# @package _global_
# Written by `make conf`.
defaults: [/density_size_one_as_printed@_here_]
