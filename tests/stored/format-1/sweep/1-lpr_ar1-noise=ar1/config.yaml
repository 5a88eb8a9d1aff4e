label: lpr_ar1 noise=ar1
claim: 'Theorem 1, Corollary 1: local linear regression under AR(1) errors has the
  sup-norm rate (log n/n)^(2/5)'
sizes:
  min: 1024
  max: 1048576
  factor: 2.0
  values:
  - 64
  - 256
  - 1024
replications: 6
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
  name: fixed_design
  _target_: simstudy.models.fixed_design.FixedDesign
  function: sin(2*pi*x)
  density: null
  dimension: 1
  smoothness: null
noise:
  name: ar1
  _target_: simstudy.processes.arma.AR1
  rho: 0.6
  sd: 1.0
  innovation: normal
  df: 5.0
estimator:
  name: lpr
  _target_: simstudy.estimators.lpr.LPR
  degree: 1
  derivative: 0
  kernel: epanechnikov
bandwidth:
  name: power
  _target_: simstudy.estimators.bandwidth.Power
  scale: 0.5
  exponent: 0.2
  log: true
loss:
  name: sup
  _target_: simstudy.study.losses.Sup
  interval:
  - 0.0
  - 1.0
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
