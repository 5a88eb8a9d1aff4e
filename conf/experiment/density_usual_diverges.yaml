# @package _global_
# Written by `make conf`.
defaults: [/density_usual_diverges@_here_]
