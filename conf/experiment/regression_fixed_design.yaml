# @package _global_
# Written by `make conf`.
defaults: [/regression_fixed_design@_here_]
