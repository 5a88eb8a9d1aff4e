# @package _global_
defaults:
  - lpr_ar1
claim: "Proposition 3: the noise bound is attained"
loss: {part: stochastic}
sizes: {work: 0.25}
expect: attained  # it is sqrt(log(1/h)/(nh))
