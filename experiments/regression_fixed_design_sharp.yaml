# @package _global_
defaults:
  - regression_fixed_design
  - override /theory: custom
claim: "Beyond the fixed-design bound: the best exponent is 4u/(4 + u)"
loss: {part: null}
theory: {bound: b^4 + (T*b)^-u}
expect: attained  # it balances b^4 against (Tb)^-u
