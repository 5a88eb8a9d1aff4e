_target_: simstudy.processes.sticky.Sticky
size: 1.5
q: 0
shape: normal
sd: 1
