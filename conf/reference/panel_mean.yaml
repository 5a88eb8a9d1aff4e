# Written by `make conf`.
defaults: [/estimator/panel_mean@_here_]
