# Written by `make conf` from simstudy.estimators.lpr.LPR.
name: lpr
_target_: simstudy.LPR
kernel: epanechnikov
degree: 1
derivative: 0
