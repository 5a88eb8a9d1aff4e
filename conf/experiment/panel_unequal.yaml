# @package _global_
# Written by `make conf`.
defaults: [/panel_unequal@_here_]
