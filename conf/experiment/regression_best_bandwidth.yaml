# @package _global_
# Written by `make conf`.
defaults: [/regression_best_bandwidth@_here_]
