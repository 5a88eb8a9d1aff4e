# Written by `make conf` from simstudy.estimators.bandwidth.CustomBandwidth.
name: custom
_target_: null
params: {}
exponent: null
