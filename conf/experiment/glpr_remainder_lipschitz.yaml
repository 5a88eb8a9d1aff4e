# @package _global_
# Written by `make conf`.
defaults: [/glpr_remainder_lipschitz@_here_]
