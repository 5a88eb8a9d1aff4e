# @package _global_
# Written by `make conf`.
defaults: [/lpr_control_no_log_inside@_here_]
