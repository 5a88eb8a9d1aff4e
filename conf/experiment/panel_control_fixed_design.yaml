# @package _global_
# Written by `make conf`.
defaults: [/panel_control_fixed_design@_here_]
