# @package _global_
# Written by `make conf`.
defaults: [/glpr_bias@_here_]
