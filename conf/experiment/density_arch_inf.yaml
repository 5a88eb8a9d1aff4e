# @package _global_
# Written by `make conf`.
defaults: [/density_arch_inf@_here_]
