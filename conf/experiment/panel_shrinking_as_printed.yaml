# @package _global_
# Written by `make conf`.
defaults: [/panel_shrinking_as_printed@_here_]
