# @package _global_
# Written by `make conf`.
defaults: [/glpr_mise@_here_]
