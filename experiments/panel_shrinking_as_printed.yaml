# @package _global_
defaults:
  - panel_shrinking
claim: "Control, misprint in (5.8): without the term 1 in its bracket, the bound is below the squared bias"
theory:
  bound: (N^zeta * T^delta)^(-4/5) * (N^(zeta*u/gamma) * T^(u - gamma*u/delta) + N^(zeta*v/delta - 1))
expect: violated  # 4/15 against 7/15
