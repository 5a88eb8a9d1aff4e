# @package _global_
# Written by `make conf`.
defaults: [/lpr_arch_inf@_here_]
