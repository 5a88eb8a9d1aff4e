# @package _global_
# Written by `make conf`.
defaults: [/volatility@_here_]
