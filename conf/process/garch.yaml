# Written by `make conf` from simstudy.processes.garch.GARCH.
name: garch
_target_: simstudy.GARCH
sd: 1.0
innovation: normal
df: null
alpha: 0.1
beta: 0.8
