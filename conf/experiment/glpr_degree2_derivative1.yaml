# @package _global_
# Written by `make conf`.
defaults: [/glpr_degree2_derivative1@_here_]
