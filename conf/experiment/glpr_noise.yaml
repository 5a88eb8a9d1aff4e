# @package _global_
# Written by `make conf`.
defaults: [/glpr_noise@_here_]
