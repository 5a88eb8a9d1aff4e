# Written by `make conf` from simstudy.losses.losses.Sup.
name: sup
_target_: simstudy.Sup
quantile: null
part: null
interval: null
