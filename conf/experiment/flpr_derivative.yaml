# @package _global_
# Written by `make conf`.
defaults: [/flpr_derivative@_here_]
