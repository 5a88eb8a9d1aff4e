# Written by `make conf`.
defaults: [/process/fgn@_here_]
