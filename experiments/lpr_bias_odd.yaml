# @package _global_
defaults:
  - lpr_ar1
claim: "Proposition 2: the bias bound is attained when p - j is odd"
loss: {part: bias}
replications: 2
sizes: {work: 0.25}
expect: attained  # the bias is h^2 m''/10
