# Written by `make conf`.
defaults: [/estimator/flpr@_here_]
