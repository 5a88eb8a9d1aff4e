# @package _global_
defaults:
  - glpr_wrong_rho_inside
  - override /theory: custom
claim: "Control: a fixed wrong rho misses FLPR's 17/10"
theory: {bound: n^(-17/10)}
sizes: {max: 2**16}
replications: 200
expect: violated  # 6/5 against 17/10
