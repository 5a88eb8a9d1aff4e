# @package _global_
defaults:
  - panel_grid
  - override /theory: custom
claim: "Beyond Theorem 5.1: on a grid of N by T, the dependence terms need no factor b^-2"
loss: {quantile: null}
theory: {bound: b^4 + 1/(N*T*b) + T^-u + T^-v / N}
expect: holds  # the estimate inherits the error of the own means, T^-v / N, which leads throughout
