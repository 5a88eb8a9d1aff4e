# Written by `make conf`.
defaults: [/process/arch_inf@_here_]
