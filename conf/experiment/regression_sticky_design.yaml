# @package _global_
# Written by `make conf`.
defaults: [/regression_sticky_design@_here_]
