# Written by `make conf` from simstudy.losses.losses.MISE.
name: mise
_target_: simstudy.MISE
quantile: null
part: null
interval: null
