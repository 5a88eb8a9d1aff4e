# Written by `make conf`.
defaults: [/process/frozen@_here_]
