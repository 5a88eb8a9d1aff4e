# Written by `make conf` from simstudy.processes.custom.CustomProcess.
name: custom
_target_: null
params: {}
mixing_size: null
strong_mixing: null
covariance_size: null
moments: null
joint: null
