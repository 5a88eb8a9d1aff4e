# @package _global_
defaults:
  - lpr_remainder_lipschitz
  - override /estimator: glpr
claim: "(3.7) as corrected: with a Lipschitz second derivative GLPR's remainder is O(h^3)"
expect: attained  # whitening changes LPR's remainder by a factor 1 + O(1/(nh))
