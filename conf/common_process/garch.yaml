# Written by `make conf`.
defaults: [/process/garch@_here_]
