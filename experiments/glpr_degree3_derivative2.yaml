# @package _global_
defaults:
  - lpr_degree3_derivative2
  - override /estimator: glpr
claim: "Theorem 2: GLPR's second derivative, at degree 3"
expect: holds  # 2/9, as for LPR, whose weights it has in the limit
