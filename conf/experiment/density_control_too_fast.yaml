# @package _global_
# Written by `make conf`.
defaults: [/density_control_too_fast@_here_]
