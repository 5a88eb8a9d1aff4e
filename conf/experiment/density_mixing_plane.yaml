# @package _global_
# Written by `make conf`.
defaults: [/density_mixing_plane@_here_]
