# @package _global_
# Written by `make conf`.
defaults: [/volatility_lagged@_here_]
