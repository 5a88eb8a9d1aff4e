_target_: simstudy.processes.frozen.Frozen
sd: 1
