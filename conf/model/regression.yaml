# Written by `make conf` from simstudy.models.regression.Regression.
defaults:
  - /process@_global_.process: ar1
  - /noise@_global_.noise: iid
  - /estimator@_global_.estimator: nadaraya_watson
  - /reference@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: mse
  - /theory@_global_.theory: auto
  - _self_
name: regression
_target_: simstudy.Regression
dimension: 1
smoothness: null
function: cos(x)
noise_scale: null
errors: independent
density: null
support: [-3.0, 3.0]
