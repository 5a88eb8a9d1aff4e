# @package _global_
# Written by `make conf`.
defaults: [/regression_long_design@_here_]
