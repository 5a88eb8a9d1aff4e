# Written by `make conf` from simstudy.losses.losses.Rho.
name: rho
_target_: simstudy.Rho
quantile: null
