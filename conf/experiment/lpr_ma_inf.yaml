# @package _global_
# Written by `make conf`.
defaults: [/lpr_ma_inf@_here_]
