# Written by `make conf` from simstudy.measures.losses.Rho.
name: rho
_target_: simstudy.Rho
quantile: null
