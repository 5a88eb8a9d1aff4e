# Written by `make conf` from simstudy.processes.frozen.Frozen.
name: frozen
_target_: simstudy.Frozen
sd: 1.0
