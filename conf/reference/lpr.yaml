# Written by `make conf`.
defaults: [/estimator/lpr@_here_]
