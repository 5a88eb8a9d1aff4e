_target_: simstudy.estimators.bandwidth.Power
scale: 1
exponent: 1/5
log: false  # true gives scale (log n / n)^exponent
