# Written by `make conf` from simstudy.measures.losses.CustomLoss.
name: custom
_target_: null
params: {}
quantile: null
interval: null
