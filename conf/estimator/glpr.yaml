_target_: simstudy.estimators.lpr.GLPR
degree: 1
derivative: 0
kernel: epanechnikov
rho: null  # the errors' own lag-one autocorrelation
