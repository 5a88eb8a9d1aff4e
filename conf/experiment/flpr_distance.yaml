# @package _global_
# Written by `make conf`.
defaults: [/flpr_distance@_here_]
