defaults:
  - panel_growth_4
  - override /bandwidth: optimal
  - override /theory: panel
claim: "Corollary 5.4: enough individuals give the rate of the shared dependence"
bandwidth: {scale: 1}
loss: {quantile: 0.5}
replications: 1200
expect: holds  # kappa = 0.4 is the smallest that gives 2u/3
