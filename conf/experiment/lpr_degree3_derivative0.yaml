# @package _global_
# Written by `make conf`.
defaults: [/lpr_degree3_derivative0@_here_]
