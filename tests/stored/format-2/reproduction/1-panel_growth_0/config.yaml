label: panel_growth_0
claim: 'Beyond Corollaries 5.3 and 5.4: with N = T^0 the exponent is min(4/5, u, v + kappa)'
truth: null
sizes:
  min: 64
  max: 256
  factor: 4.0
  values: null
  work: 1.0
replications: 10
precision: null
budget: 10000
time: null
largest: null
seed: 0
nested: false
sampling: auto
exact: true
expect: null
tolerance: null
failures: 0.0
jobs: null
backend: null
scheduler: null
timeout: null
model:
  name: panel
  _target_: simstudy.Panel
  dimension: 1
  smoothness: null
  function: cos(x)
  noise_scale: null
  errors: independent
  support: [-3.0, 3.0]
  individuals: '4'
  process_share: 0.5
  noise_share: 0.2
  shifts: [0.0]
  scales: [1.0]
  densities: []
  multiples: [1.0]
process:
  name: iid
  _target_: simstudy.IID
  sd: 1.0
  innovation: normal
  df: null
noise:
  name: fgn
  _target_: simstudy.FGN
  sd: 1.0
  hurst: 0.9
common_noise:
  name: fgn
  _target_: simstudy.FGN
  sd: 1.0
  hurst: 0.7
estimator:
  name: panel_mean
  _target_: simstudy.PanelMean
  kernel: epanechnikov
bandwidth:
  name: power
  _target_: simstudy.Power
  scale: 1.5
  exponent: 0.2
  log: false
loss:
  name: mse
  _target_: simstudy.MSE
  quantile: null
  part: null
  at: [0.5]
theory:
  name: custom
  title: The stated bound
  bound: b^4 + 1/(N*T*b) + T^-u + T^-v / N
  mode: in mean
  power: null
  params: {}
  assumptions: {}
