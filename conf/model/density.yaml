defaults:
  - /process@_global_.process: ar1
  - /estimator@_global_.estimator: kde
  - /estimator@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: mse
  - /theory@_global_.theory: auto
_target_: simstudy.models.density.Density
function: null
support: [-3, 3]
dimension: 1
smoothness: null
