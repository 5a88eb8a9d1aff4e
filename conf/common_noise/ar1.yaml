# Written by `make conf`.
defaults: [/process/ar1@_here_]
