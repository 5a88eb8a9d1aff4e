# @package _global_
# Written by `make conf`.
defaults: [/lpr_garch@_here_]
