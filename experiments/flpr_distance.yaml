# @package _global_
defaults:
  - flpr_ar1
  - override /reference: glpr
claim: "Theorem 3: FLPR - GLPR is of smaller order than the bound"
sizes: {min: 2**8, max: 2**14, factor: 4}
replications: 1000
expect: holds  # 13/10 against 2/5, so faster
