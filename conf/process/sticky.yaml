# Written by `make conf` from simstudy.processes.sticky.Sticky.
name: sticky
_target_: simstudy.Sticky
sd: 1.0
size: 1.5
q: 0.0
shape: normal
