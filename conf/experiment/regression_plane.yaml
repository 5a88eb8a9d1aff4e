# @package _global_
# Written by `make conf`.
defaults: [/regression_plane@_here_]
