# @package _global_
# Written by `make conf`.
defaults: [/glpr_almost_sure@_here_]
