# @package _global_
# Written by `make conf`.
defaults: [/lpr_noise@_here_]
