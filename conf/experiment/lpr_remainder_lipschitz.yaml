# @package _global_
# Written by `make conf`.
defaults: [/lpr_remainder_lipschitz@_here_]
