_target_: null
params: {}
mixing_size: null
strong_mixing: null
covariance_size: null
moments: null
joint: null
