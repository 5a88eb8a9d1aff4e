_target_: simstudy.study.losses.Given
quantile: null
