# Written by `make conf`.
defaults: [/process/custom@_here_]
