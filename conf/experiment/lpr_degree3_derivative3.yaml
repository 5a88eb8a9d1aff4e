# @package _global_
# Written by `make conf`.
defaults: [/lpr_degree3_derivative3@_here_]
