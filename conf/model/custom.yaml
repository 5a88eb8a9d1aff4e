# Written by `make conf` from simstudy.models.custom.CustomModel.
defaults:
  - /process@_global_.process: null
  - /noise@_global_.noise: null
  - /common_process@_global_.common_process: null
  - /common_noise@_global_.common_noise: null
  - /estimator@_global_.estimator: null
  - /reference@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: given
  - /theory@_global_.theory: auto
  - _self_
name: custom
_target_: null
params: {}
