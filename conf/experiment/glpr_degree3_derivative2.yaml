# @package _global_
# Written by `make conf`.
defaults: [/glpr_degree3_derivative2@_here_]
