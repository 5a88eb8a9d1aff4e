# Written by `make conf`.
defaults: [/estimator/glpr@_here_]
