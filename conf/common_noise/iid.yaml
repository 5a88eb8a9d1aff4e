# Written by `make conf`.
defaults: [/process/iid@_here_]
