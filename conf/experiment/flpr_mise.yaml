# @package _global_
# Written by `make conf`.
defaults: [/flpr_mise@_here_]
