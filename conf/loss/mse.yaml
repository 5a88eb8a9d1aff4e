_target_: simstudy.measures.losses.MSE
at: null  # 0.25 on a fixed design, otherwise 0
quantile: null
part: null
