# @package _global_
defaults:
  - panel_own_1
claim: "Corollary 5.3: 64 individuals, where the own dependence is the stronger, u = 0.9 and v = 0.2"
model: {individuals: 64}
expect: holds  # a fixed N changes the constants only
