# @package _global_
defaults:
  - lpr_remainder_as_printed
  - override /estimator: glpr
claim: "Control, misprint in (3.7): without a Lipschitz second derivative GLPR's remainder is not O(h^3)"
expect: violated  # it is h^2.25, as for LPR
