model: {_target_: regression.draw}
estimators:
  OLS: {_target_: regression.ols}
  Fragile: {_target_: regression.fragile}
truth: [1.0, -1.0]
theory: {bound: n^(-1/2)}
sizes: [20, 80, 320]
replications: 12
expect: null
