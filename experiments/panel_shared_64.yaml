# @package _global_
defaults:
  - panel_shared_1
claim: "Corollary 5.2: 64 individuals, where the shared dependence is the stronger, u = 0.3 and v = 0.7"
model: {individuals: 64}
expect: holds  # a fixed N changes the constants only
