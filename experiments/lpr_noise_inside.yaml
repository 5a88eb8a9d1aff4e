# @package _global_
defaults:
  - lpr_noise
claim: "Proposition 3: the noise bound is attained away from the boundary, log factor and all"
loss: {interval: [0.25, 0.75]}
expect: attained  # it is sqrt(log(1/h)/(nh)), the largest of about 1/h normal errors
