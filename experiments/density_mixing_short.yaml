# @package _global_
defaults:
  - density_mixing_long
claim: "Theorem 3.2 gives the usual rate for v > 1 + 1/q_F"
process: {size: 4}
bandwidth: {scale: 0.4}
expect: holds  # the variance is 1/(Tb), so 4/5; its next term fades only as T^(-1/40), and still shows at 1e24
