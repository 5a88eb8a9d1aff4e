# @package _global_
# Written by `make conf`.
defaults: [/density_rough@_here_]
