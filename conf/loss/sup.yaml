# Written by `make conf` from simstudy.measures.losses.Sup.
name: sup
_target_: simstudy.Sup
quantile: null
part: null
interval: null
