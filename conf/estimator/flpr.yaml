_target_: simstudy.estimators.lpr.FLPR
degree: 1
derivative: 0
kernel: epanechnikov
