# Written by `make conf`.
defaults: [/estimator/kde@_here_]
