# @package _global_
# Written by `make conf`.
defaults: [/lpr_bias_odd@_here_]
