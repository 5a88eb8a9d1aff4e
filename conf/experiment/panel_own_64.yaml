# @package _global_
# Written by `make conf`.
defaults: [/panel_own_64@_here_]
