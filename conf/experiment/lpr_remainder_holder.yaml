# @package _global_
# Written by `make conf`.
defaults: [/lpr_remainder_holder@_here_]
