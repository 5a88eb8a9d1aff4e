# Written by `make conf` from simstudy.estimators.custom.CustomEstimator.
name: custom
_target_: null
params: {}
derivative: 0
