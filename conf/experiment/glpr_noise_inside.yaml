# @package _global_
# Written by `make conf`.
defaults: [/glpr_noise_inside@_here_]
