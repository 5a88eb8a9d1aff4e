# @package _global_
# Written by `make conf`.
defaults: [/lpr_remainder_as_printed@_here_]
