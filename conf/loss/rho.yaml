_target_: simstudy.measures.losses.Rho
quantile: null
