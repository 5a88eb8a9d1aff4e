# @package _global_
# Written by `make conf`.
defaults: [/panel_growth_4@_here_]
