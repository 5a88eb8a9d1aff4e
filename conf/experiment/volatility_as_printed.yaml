# @package _global_
# Written by `make conf`.
defaults: [/volatility_as_printed@_here_]
