# @package _global_
# Written by `make conf`.
defaults: [/flpr_ar1@_here_]
