# @package _global_
defaults:
  - lpr_degree0_derivative0
claim: "Proposition 2: for even p - j the bias bound is attained at the boundary"
loss: {part: bias}
replications: 2
sizes: {work: 0.25}
expect: attained  # a one-sided window leaves h m'
