# @package _global_
# Written by `make conf`.
defaults: [/panel_plane@_here_]
