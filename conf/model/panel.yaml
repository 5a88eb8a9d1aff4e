defaults:
  - /process@_global_.process: ar1
  - /process@_global_.noise: iid
  - /process@_global_.common_process: null
  - /process@_global_.common_noise: null
  - /estimator@_global_.estimator: panel_mean
  - /estimator@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: mse
  - /theory@_global_.theory: auto
_target_: simstudy.models.panel.Panel
function: cos(x)
individuals: 8
process_share: 0.5
noise_share: 0.5
noise_scale: null
errors: independent
shifts: [0]
scales: [1]
densities: []
multiples: [1]
support: [-3, 3]
dimension: 1
smoothness: null
