# @package _global_
defaults:
  - lpr_ar1
claim: "Proposition 3: the noise bound is attained"
loss: {part: stochastic}
expect: attained  # it is sqrt(log(1/h)/(nh))
