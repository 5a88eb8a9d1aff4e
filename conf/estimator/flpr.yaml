# Written by `make conf` from simstudy.estimators.lpr.FLPR.
name: flpr
_target_: simstudy.FLPR
kernel: epanechnikov
degree: 1
derivative: 0
