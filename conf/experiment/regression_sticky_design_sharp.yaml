# @package _global_
# Written by `make conf`.
defaults: [/regression_sticky_design_sharp@_here_]
