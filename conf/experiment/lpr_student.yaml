# @package _global_
# Written by `make conf`.
defaults: [/lpr_student@_here_]
