# @package _global_
# Written by `make conf`.
defaults: [/panel_growth_0@_here_]
