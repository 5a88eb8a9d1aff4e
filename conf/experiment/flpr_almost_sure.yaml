# @package _global_
# Written by `make conf`.
defaults: [/flpr_almost_sure@_here_]
