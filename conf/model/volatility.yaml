defaults:
  - /process@_global_.process: ar1
  - /process@_global_.noise: iid
  - /estimator@_global_.estimator: nadaraya_watson
  - /estimator@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: mse
  - /theory@_global_.theory: auto
_target_: simstudy.models.regression.Volatility
function: 1 + x^2/2
density: null
support: [-3, 3]
dimension: 1
smoothness: null
