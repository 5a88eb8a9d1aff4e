# @package _global_
# Written by `make conf`.
defaults: [/lpr_mise@_here_]
