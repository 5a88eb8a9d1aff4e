# Written by `make conf` from simstudy.measures.losses.MSE.
name: mse
_target_: simstudy.MSE
quantile: null
part: null
at: null
