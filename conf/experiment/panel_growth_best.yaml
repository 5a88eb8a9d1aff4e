# @package _global_
# Written by `make conf`.
defaults: [/panel_growth_best@_here_]
