# Written by `make conf` from simstudy.estimators.lpr.GLPR.
name: glpr
_target_: simstudy.GLPR
kernel: epanechnikov
degree: 1
derivative: 0
rho: null
