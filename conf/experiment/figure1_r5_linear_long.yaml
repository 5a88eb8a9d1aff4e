# @package _global_
# Written by `make conf`.
defaults: [/figure1_r5_linear_long@_here_]
