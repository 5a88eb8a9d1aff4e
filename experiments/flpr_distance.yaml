# @package _global_
defaults:
  - flpr_ar1
  - override /reference: glpr
claim: "Theorem 3: FLPR - GLPR is of smaller order than the bound"
sizes: {max: 2**16, factor: 2}
replications: 200
expect: holds  # 13/10 against 2/5, so faster
