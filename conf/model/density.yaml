# Written by `make conf` from simstudy.models.density.Density.
defaults:
  - /process@_global_.process: ar1
  - /estimator@_global_.estimator: kde
  - /reference@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: mse
  - /theory@_global_.theory: auto
  - _self_
name: density
_target_: simstudy.Density
dimension: 1
smoothness: null
function: null
support: null
