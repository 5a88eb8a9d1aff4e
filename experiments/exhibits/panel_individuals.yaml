title: What 64 individuals gain over one
caption: >-
  The mean squared error with one individual over that with 64, with standard errors. Where the shared
  dependence is the stronger (Corollary 5.2) the gain fades; where the own dependence is, it nears 64.
ratios:
  u = 0.3, v = 0.7: [panel_shared_1, panel_shared_64]
  u = 0.9, v = 0.2: [panel_own_1, panel_own_64]
