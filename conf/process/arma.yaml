_target_: simstudy.processes.arma.ARMA
ar: [0.5]
ma: [0.3]
sd: 1
innovation: normal
df: 5
