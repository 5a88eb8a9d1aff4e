# @package _global_
# Written by `make conf`.
defaults: [/lpr_bias_even_inside_sharp@_here_]
