# @package _global_
# Written by `make conf`.
defaults: [/regression_long_errors_sharp@_here_]
