_target_: simstudy.measures.losses.Sup
interval: null  # [0, 1] on a fixed design, otherwise [-1, 1]
quantile: null
part: null
