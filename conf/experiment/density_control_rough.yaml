# @package _global_
# Written by `make conf`.
defaults: [/density_control_rough@_here_]
