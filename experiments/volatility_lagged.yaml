# @package _global_
defaults:
  - regression_lagged
claim: "Remark 4.2 with the lagged response as regressor"
model: {function: "0", noise_scale: sqrt(2 - 1/(1 + x^2)), response: square}
expect: holds  # the errors eta^2 - 1 are martingale differences, so 4/5
