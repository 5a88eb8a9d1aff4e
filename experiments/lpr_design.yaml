# @package _global_
defaults:
  - lpr_ar1
claim: "Theorem 1 on a design that is not uniform"
model: {density: 1/2 + x}
sizes: {work: 0.25}
expect: holds  # the design density enters the constants only
