# @package _global_
# Written by `make conf`.
defaults: [/glpr_ar1@_here_]
