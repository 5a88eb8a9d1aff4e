# @package _global_
# Written by `make conf`.
defaults: [/panel_unequal_smoothness@_here_]
