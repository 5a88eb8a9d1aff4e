defaults:
  - flpr_ar1
  - override /bandwidth: optimal
claim: "Corollary 2: FLPR's first derivative, at degree 2"
estimator: {degree: 2, derivative: 1}
sizes: {max: 2**18}
expect: holds  # 2/7, as for LPR
