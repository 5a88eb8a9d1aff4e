# @package _global_
# Written by `make conf`.
defaults: [/panel_growth_2@_here_]
