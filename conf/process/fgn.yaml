_target_: simstudy.processes.fgn.FGN
hurst: 0.75
sd: 1
