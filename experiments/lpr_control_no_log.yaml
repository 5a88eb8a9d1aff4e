# @package _global_
defaults:
  - lpr_ar1
  - override /theory: custom
claim: "Control, a near miss: Theorem 1's rate without its log factor"
theory: {bound: n^(-2/5)}
sizes: {work: 0.25}
expect: violated  # the error over this bound grows as (log n)^(2/5)
