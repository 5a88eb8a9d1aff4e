# @package _global_
# Written by `make conf`.
defaults: [/panel_grid@_here_]
