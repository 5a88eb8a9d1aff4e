# @package _global_
# Written by `make conf`.
defaults: [/lpr_mixing_below@_here_]
