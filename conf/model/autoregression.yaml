# Written by `make conf` from simstudy.models.autoregression.Autoregression.
defaults:
  - /noise@_global_.noise: iid
  - /estimator@_global_.estimator: nadaraya_watson
  - /reference@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: mse
  - /theory@_global_.theory: auto
  - _self_
name: autoregression
_target_: simstudy.Autoregression
dimension: 1
smoothness: null
function: x/4 + sin(x)/2
noise_scale: null
response: level
