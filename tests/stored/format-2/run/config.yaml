label: kde_ar1
claim: null
truth: null
sizes:
  min: 512
  max: 65536
  factor: 2.0
  values: [64, 256, 1024]
  work: 1.0
replications: 12
precision: null
budget: 10000
time: null
largest: null
seed: 0
nested: false
sampling: auto
exact: true
expect: holds
tolerance: null
failures: 0.0
jobs: null
backend: null
scheduler: null
timeout: null
model:
  name: density
  _target_: simstudy.Density
  dimension: 1
  smoothness: null
  function: null
  support: null
process:
  name: ar1
  _target_: simstudy.AR1
  sd: 1.0
  innovation: normal
  df: null
  rho: 0.6
estimator:
  name: kde
  _target_: simstudy.KDE
  kernel: gaussian
bandwidth:
  name: power
  _target_: simstudy.Power
  scale: 2.0
  exponent: 0.2
  log: true
loss:
  name: mse
  _target_: simstudy.MSE
  quantile: null
  part: null
  at: null
theory:
  name: auto
  candidates: [rho_estimate, local_polynomial, fixed_design_mse, density_linear, density_minimal, density_mixing, panel, volatility,
    regression_independent, regression_joint, classical_sup, classical_mse]
  params: {}
