# @package _global_
# Written by `make conf`.
defaults: [/lpr_bias_even_inside@_here_]
