# @package _global_
defaults:
  - lpr_ar1
claim: "Theorem 1 with Student t errors"
noise: {innovation: t, df: 5}
sizes: {min: 2**8, max: 2**16, factor: 4}
replications: 1200
expect: holds  # phi = 1/5 is below 1 - 2/5
