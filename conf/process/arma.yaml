# Written by `make conf` from simstudy.processes.arma.ARMA.
name: arma
_target_: simstudy.ARMA
sd: 1.0
innovation: normal
df: null
ar: [0.5]
ma: [0.3]
