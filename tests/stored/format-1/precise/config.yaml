label: density
claim: null
sizes:
  min: 512
  max: 65536
  factor: 2.0
  values:
  - 64
  - 256
  - 1024
replications: 200
precision: 0.2
budget: 10000
seed: 0
jobs: null
backend: null
scheduler: null
nested: false
sampling: auto
exact: true
expect: holds
tolerance: 0.03
model:
  name: density
  _target_: simstudy.models.density.Density
  function: null
  support: null
  dimension: 1
  smoothness: null
process:
  name: ar1
  _target_: simstudy.processes.arma.AR1
  rho: 0.6
  sd: 2.0
  innovation: normal
  df: 5.0
estimator:
  name: kde
  _target_: simstudy.estimators.kde.KDE
  kernel: epanechnikov
bandwidth:
  name: optimal
  _target_: simstudy.estimators.bandwidth.Optimal
  scale: 1.0
loss:
  name: mse
  _target_: simstudy.study.losses.MSE
  at: null
  quantile: null
  part: null
theory:
  name: auto
  candidates:
  - rho_estimate
  - local_polynomial
  - fixed_design_mse
  - density_linear
  - density_minimal
  - density_mixing
  - panel
  - volatility
  - regression_independent
  - regression_joint
  - classical_sup
  - classical_mse
  params: {}
