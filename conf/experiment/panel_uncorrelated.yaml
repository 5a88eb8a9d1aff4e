# @package _global_
# Written by `make conf`.
defaults: [/panel_uncorrelated@_here_]
