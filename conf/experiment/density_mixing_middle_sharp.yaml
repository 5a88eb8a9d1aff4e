# @package _global_
# Written by `make conf`.
defaults: [/density_mixing_middle_sharp@_here_]
