# @package _global_
# Written by `make conf`.
defaults: [/flpr_distance_almost_sure@_here_]
