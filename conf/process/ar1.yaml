# Written by `make conf` from simstudy.processes.arma.AR1.
name: ar1
_target_: simstudy.AR1
sd: 1.0
innovation: normal
df: null
rho: 0.6
