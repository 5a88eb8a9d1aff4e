# @package _global_
# Written by `make conf`.
defaults: [/figure1_r1_linear_short@_here_]
