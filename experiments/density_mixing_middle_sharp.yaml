# @package _global_
defaults:
  - density_mixing_long
  - override /theory: custom
claim: "Beyond Theorem 3.2: a sharper bound in the middle regime, which the sticky chain attains"
process: {size: 1.5}
theory: {bound: b^4 + T^-1 * b^-(1 - q_F + (1 + q_F)/v)}
expect: attained  # summing min(b^(1+q), t^-v) over the lags gives it, and 8/11
