_target_: simstudy.measures.losses.Given
quantile: null
