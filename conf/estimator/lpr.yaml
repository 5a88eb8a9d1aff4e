_target_: simstudy.estimators.lpr.LPR
degree: 1
derivative: 0
kernel: epanechnikov
