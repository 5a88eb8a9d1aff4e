defaults:
  - /process@_global_.process: ar1
  - /estimator@_global_.estimator: kde
  - /estimator@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: mse
  - /theory@_global_.theory: auto
_target_: simstudy.models.density.Density
function: null
support: null  # [-3, 3]; the whole line for the stated density of a custom process
dimension: 1
smoothness: null
