_target_: simstudy.processes.arch_inf.ARCHInfinity
delta: 0.5
persistence: 0.5
sd: 1
innovation: normal
df: 5
