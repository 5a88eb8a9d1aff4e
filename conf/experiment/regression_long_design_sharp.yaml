# @package _global_
# Written by `make conf`.
defaults: [/regression_long_design_sharp@_here_]
