# Written by `make conf` from simstudy.models.regression.Volatility.
defaults:
  - /process@_global_.process: ar1
  - /noise@_global_.noise: iid
  - /estimator@_global_.estimator: nadaraya_watson
  - /reference@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: mse
  - /theory@_global_.theory: auto
  - _self_
name: volatility
_target_: simstudy.Volatility
dimension: 1
smoothness: null
function: 1 + x^2/2
density: null
support: [-3.0, 3.0]
