_target_: simstudy.processes.arma.IID
sd: 1
innovation: normal
df: 5
