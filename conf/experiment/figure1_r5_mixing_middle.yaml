# @package _global_
# Written by `make conf`.
defaults: [/figure1_r5_mixing_middle@_here_]
