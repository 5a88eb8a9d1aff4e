label: lpr_ar1
claim: 'Theorem 1, Corollary 1: local linear regression under AR(1) errors has the sup-norm rate (log n/n)^(2/5)'
truth: null
sizes:
  min: 512
  max: 65536
  factor: 2.0
  values: [64, 256]
  work: 1.0
replications: 4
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
  name: fixed_design
  _target_: simstudy.FixedDesign
  dimension: 1
  smoothness: null
  function: sin(2*pi*x)
  density: null
noise:
  name: ar1
  _target_: simstudy.AR1
  sd: 1.0
  innovation: normal
  df: null
  rho: 0.6
estimators:
  Linear:
    name: lpr
    _target_: simstudy.LPR
    kernel: epanechnikov
    degree: 1
    derivative: 0
    bandwidth:
      name: power
      _target_: simstudy.Power
      scale: 0.5
      exponent: 0.2
      log: true
  Whitened:
    name: flpr
    _target_: simstudy.FLPR
    kernel: epanechnikov
    degree: 1
    derivative: 0
    bandwidth:
      name: power
      _target_: simstudy.Power
      scale: 0.5
      exponent: 0.2
      log: true
loss:
  name: mise
  _target_: simstudy.MISE
  quantile: null
  part: null
  interval: [0.0, 1.0]
theory:
  name: auto
  candidates: [rho_estimate, local_polynomial, fixed_design_mse, density_linear, density_minimal, density_mixing, panel, volatility,
    regression_independent, regression_joint, classical_sup, classical_mse]
  params: {}
