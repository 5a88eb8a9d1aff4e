# @package _global_
# Written by `make conf`.
defaults: [/lpr_almost_sure@_here_]
