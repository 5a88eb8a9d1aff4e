# @package _global_
# Written by `make conf`.
defaults: [/regression_lagged@_here_]
