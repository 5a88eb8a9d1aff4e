# Written by `make conf` from simstudy.processes.ma_inf.MAInfinity.
name: ma_inf
_target_: simstudy.MAInfinity
sd: 1.0
innovation: normal
df: null
theta: 1.5
