# @package _global_
# Written by `make conf`.
defaults: [/panel_shared_64@_here_]
