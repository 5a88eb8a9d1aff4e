# Written by `make conf` from simstudy.processes.arch_inf.ARCHInfinity.
name: arch_inf
_target_: simstudy.ARCHInfinity
sd: 1.0
innovation: normal
df: null
delta: 0.5
persistence: 0.5
