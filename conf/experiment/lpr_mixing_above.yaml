# @package _global_
# Written by `make conf`.
defaults: [/lpr_mixing_above@_here_]
