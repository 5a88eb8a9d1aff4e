_target_: null
params: {}
derivative: 0
