# Written by `make conf`.
defaults: [/process/arma@_here_]
