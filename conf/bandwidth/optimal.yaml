_target_: simstudy.estimators.bandwidth.Optimal
scale: 1
