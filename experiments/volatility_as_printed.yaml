# @package _global_
defaults:
  - volatility
  - override /theory: custom
claim: "Control, misprint in Remark 4.2: without 1/(Tb) the bound fails at b = T^(-1/3)"
bandwidth: {scale: 2, exponent: 1/3}
theory: {bound: b^4}
sizes: {max: 2**15}
replications: 200
expect: violated  # the variance has 2/3 against the printed 4/3
