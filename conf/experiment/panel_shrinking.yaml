# @package _global_
# Written by `make conf`.
defaults: [/panel_shrinking@_here_]
