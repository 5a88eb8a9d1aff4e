# Written by `make conf`.
defaults: [/estimator/custom@_here_]
