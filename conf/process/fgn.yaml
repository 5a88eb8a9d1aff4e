# Written by `make conf` from simstudy.processes.fgn.FGN.
name: fgn
_target_: simstudy.FGN
sd: 1.0
hurst: 0.75
