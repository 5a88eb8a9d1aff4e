# @package _global_
# Written by `make conf`.
defaults: [/panel_growth_6@_here_]
