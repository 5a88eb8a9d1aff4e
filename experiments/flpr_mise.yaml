# @package _global_
defaults:
  - lpr_mise
  - override /estimator: flpr
claim: "FLPR's MISE at rho = 0.9, on LPR's data"
sizes: {max: 1024000}
expect: holds  # the classical 4/5
