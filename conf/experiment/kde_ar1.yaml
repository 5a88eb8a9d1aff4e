# @package _global_
# Written by `make conf`.
defaults: [/kde_ar1@_here_]
