# @package _global_
# Written by `make conf`.
defaults: [/lpr_control_mistuned@_here_]
