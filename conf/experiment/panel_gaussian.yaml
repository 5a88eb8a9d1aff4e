# @package _global_
# Written by `make conf`.
defaults: [/panel_gaussian@_here_]
