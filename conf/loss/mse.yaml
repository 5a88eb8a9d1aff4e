# Written by `make conf` from simstudy.losses.losses.MSE.
name: mse
_target_: simstudy.MSE
quantile: null
part: null
at: null
