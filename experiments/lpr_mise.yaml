# @package _global_
defaults:
  - lpr_ar1
  - override /loss: mise
claim: "LPR's MISE at rho = 0.9, for the comparison with FLPR"
noise: {rho: 0.9}
bandwidth: {log: false}
sizes: {min: 250, max: 256000, factor: 4}
replications: 1000
sampling: paths
expect: holds  # the classical 4/5
