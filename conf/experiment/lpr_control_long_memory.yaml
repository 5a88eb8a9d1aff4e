# @package _global_
# Written by `make conf`.
defaults: [/lpr_control_long_memory@_here_]
