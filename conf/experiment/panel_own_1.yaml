# @package _global_
# Written by `make conf`.
defaults: [/panel_own_1@_here_]
