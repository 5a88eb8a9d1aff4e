# @package _global_
# Written by `make conf`.
defaults: [/panel_shared_1@_here_]
