# @package _global_
# Written by `make conf`.
defaults: [/flpr_distance_inside@_here_]
