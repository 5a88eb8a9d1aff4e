# @package _global_
defaults:
  - regression_sticky_design
  - override /theory: custom
claim: "Beyond Theorem 4.1: with independent errors a sticky design keeps the rate for independent data"
loss: {quantile: null}
theory: {bound: b^4 + 1/(T*b)}
sizes: {min: 2**6, max: 2**14, factor: 4}
replications: 6000
expect: holds  # given the design, the variance is 1 over the window's count, which is typically of order Tb
