# @package _global_
# Written by `make conf`.
defaults: [/lpr_design@_here_]
