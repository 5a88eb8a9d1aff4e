# Written by `make conf` from simstudy.models.panel.Panel.
defaults:
  - /process@_global_.process: ar1
  - /noise@_global_.noise: iid
  - /common_process@_global_.common_process: null
  - /common_noise@_global_.common_noise: null
  - /estimator@_global_.estimator: panel_mean
  - /reference@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: mse
  - /theory@_global_.theory: auto
  - _self_
name: panel
_target_: simstudy.Panel
dimension: 1
smoothness: null
function: cos(x)
noise_scale: null
errors: independent
support: [-3.0, 3.0]
individuals: '8'
process_share: 0.5
noise_share: 0.5
shifts: [0.0]
scales: [1.0]
densities: []
multiples: [1.0]
