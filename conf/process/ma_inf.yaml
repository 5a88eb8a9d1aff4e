_target_: simstudy.processes.ma_inf.MAInfinity
theta: 1.5
sd: 1
innovation: normal
df: 5
