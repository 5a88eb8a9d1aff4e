# @package _global_
defaults:
  - lpr_noise_inside
  - override /theory: custom
claim: "Control, a near miss: the rate of the noise inside, made faster by 0.01"
theory: {bound: (log(n)/n)^(2/5) / n^0.01}
expect: violated  # lpr_noise_inside attains 0.40, against 0.41
