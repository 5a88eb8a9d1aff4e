# @package _global_
# Written by `make conf`.
defaults: [/panel_sticky@_here_]
