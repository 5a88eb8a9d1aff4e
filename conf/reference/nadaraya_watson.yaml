# Written by `make conf`.
defaults: [/estimator/nadaraya_watson@_here_]
