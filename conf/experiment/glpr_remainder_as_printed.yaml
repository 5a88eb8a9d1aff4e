# @package _global_
# Written by `make conf`.
defaults: [/glpr_remainder_as_printed@_here_]
