# @package _global_
defaults:
  - lpr_degree2_derivative1
  - override /estimator: glpr
claim: "Theorem 2: GLPR's first derivative, at degree 2"
expect: holds  # 2/7, as for LPR, whose weights it has in the limit
