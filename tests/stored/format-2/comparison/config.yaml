label: comparison
claim: null
truth: [1.0, -1.0]
sizes:
  min: 512
  max: 65536
  factor: 2.0
  values: [20, 80, 320]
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
expect: null
tolerance: null
failures: 0.0
jobs: null
backend: null
scheduler: null
timeout: null
model:
  name: custom
  _target_: regression.draw
  params: {}
estimators:
  OLS:
    name: custom
    _target_: regression.ols
    params: {}
    derivative: 0
    bandwidth:
      name: optimal
      _target_: simstudy.Optimal
      scale: 1.0
  Fragile:
    name: custom
    _target_: regression.fragile
    params: {}
    derivative: 0
    bandwidth:
      name: optimal
      _target_: simstudy.Optimal
      scale: 1.0
theory:
  name: custom
  title: The stated bound
  bound: n^(-1/2)
  mode: in mean
  power: null
  params: {}
  assumptions: {}
source: /project
