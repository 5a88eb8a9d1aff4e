# @package _global_
defaults:
  - lpr_mixing_above
claim: "Beyond Theorem 1: the threshold of A.7 is not necessary"
noise: {size: 2}
expect: holds  # the errors' sum over one stay has all moments, so sums over windows are still near normal
