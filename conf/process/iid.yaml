# Written by `make conf` from simstudy.processes.arma.IID.
name: iid
_target_: simstudy.IID
sd: 1.0
innovation: normal
df: null
