# @package _global_
# Written by `make conf`.
defaults: [/density_control_usual@_here_]
