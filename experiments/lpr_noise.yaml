# @package _global_
defaults:
  - lpr_ar1
claim: "Proposition 3: the noise bound on the whole interval"
loss: {part: stochastic}
sizes: {work: 0.25}
expect: holds  # the ends, with 7.5 times the variance and no log factor, hold the supremum on most of the ladder
