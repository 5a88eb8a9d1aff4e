# Written by `make conf`.
defaults: [/process/ma_inf@_here_]
