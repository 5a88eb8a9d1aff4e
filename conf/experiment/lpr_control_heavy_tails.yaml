# @package _global_
# Written by `make conf`.
defaults: [/lpr_control_heavy_tails@_here_]
