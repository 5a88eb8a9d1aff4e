_target_: simstudy.estimators.bandwidth.Formula
formula: n^(-1/5)
