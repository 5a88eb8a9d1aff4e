# @package _global_
# Written by `make conf`.
defaults: [/lpr_noise_inside@_here_]
