# @package _global_
# Written by `make conf`.
defaults: [/lpr_control_too_fast_inside@_here_]
