_target_: simstudy.processes.arma.AR1
rho: 0.6
sd: 1
innovation: normal
df: 5
