# @package _global_
# Written by `make conf`.
defaults: [/figure1_r1_mixing_middle@_here_]
