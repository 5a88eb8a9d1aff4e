# @package _global_
# Written by `make conf`.
defaults: [/lpr_degree3_inside@_here_]
