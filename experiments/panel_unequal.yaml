# @package _global_
defaults:
  - panel_gaussian
claim: "Theorem 5.1 with unequal marginals and bandwidths"
model: {shifts: [-0.5, 0.5], scales: [1, 1.5, 0.8], multiples: [1, 0.7]}
bandwidth: {scale: 1.25}  # 1 over the narrowest design's standard deviation
expect: holds  # they change the constants only
