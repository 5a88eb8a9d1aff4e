_target_: null
params: {}
exponent: null
