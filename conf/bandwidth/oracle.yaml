_target_: simstudy.estimators.bandwidth.Oracle
replications: 200
