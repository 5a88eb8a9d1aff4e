# @package _global_
# Written by `make conf`.
defaults: [/flpr_distance_boundary@_here_]
