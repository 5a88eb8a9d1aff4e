# Written by `make conf`.
defaults: [/process/sticky@_here_]
