# @package _global_
# Written by `make conf`.
defaults: [/lpr_ar1@_here_]
