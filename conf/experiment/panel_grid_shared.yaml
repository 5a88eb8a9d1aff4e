# @package _global_
# Written by `make conf`.
defaults: [/panel_grid_shared@_here_]
