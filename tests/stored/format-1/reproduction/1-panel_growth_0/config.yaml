label: panel_growth_0
claim: 'Beyond Corollaries 5.3 and 5.4: with N = T^0 the exponent is min(4/5, u, v
  + kappa)'
sizes:
  min: 64
  max: 256
  factor: 4.0
  values: null
replications: 10
precision: null
budget: 10000
seed: 0
jobs: null
backend: null
scheduler: null
nested: false
sampling: auto
exact: true
expect: null
tolerance: 0.03
model:
  name: panel
  _target_: simstudy.models.panel.Panel
  function: cos(x)
  individuals: '4'
  process_share: 0.5
  noise_share: 0.2
  noise_scale: null
  errors: independent
  shifts:
  - 0.0
  scales:
  - 1.0
  densities: []
  multiples:
  - 1.0
  support:
  - -3.0
  - 3.0
  dimension: 1
  smoothness: null
process:
  name: iid
  _target_: simstudy.processes.arma.IID
  sd: 1.0
  innovation: normal
  df: 5.0
noise:
  name: fgn
  _target_: simstudy.processes.fgn.FGN
  hurst: 0.9
  sd: 1.0
common_noise:
  name: fgn
  _target_: simstudy.processes.fgn.FGN
  hurst: 0.7
  sd: 1.0
estimator:
  name: panel_mean
  _target_: simstudy.estimators.panel_mean.PanelMean
  kernel: epanechnikov
bandwidth:
  name: power
  _target_: simstudy.estimators.bandwidth.Power
  scale: 1.5
  exponent: 0.2
  log: false
loss:
  name: mse
  _target_: simstudy.study.losses.MSE
  at:
  - 0.5
  quantile: null
  part: null
theory:
  name: custom
  title: The stated bound
  bound: b^4 + 1/(N*T*b) + T^-u + T^-v / N
  mode: in mean
  power: null
  params: {}
  assumptions: {}
