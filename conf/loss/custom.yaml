# Written by `make conf` from simstudy.losses.losses.CustomLoss.
name: custom
_target_: null
params: {}
quantile: null
interval: null
