_target_: simstudy.study.losses.Rho
quantile: null
