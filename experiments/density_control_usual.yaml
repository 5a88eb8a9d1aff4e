# @package _global_
defaults:
  - density_usual_diverges
  - override /theory: custom
claim: "Control: the sticky chain with v = 0.3 misses the rate for independent data"
theory: {bound: b^4 + 1/(T*b)}
expect: violated  # -1/10 against 4/5
