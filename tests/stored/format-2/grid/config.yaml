label: custom
claim: null
truth: null
sizes:
  min: 512
  max: 65536
  factor: 2.0
  values:
    n: [10, 40, 160]
    T: [2, 8, 32]
  work: 1.0
replications: 8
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
  _target_: regression.two_sizes
  params: {}
loss:
  name: given
  _target_: simstudy.Given
  quantile: null
theory:
  name: custom
  title: The stated bound
  bound: 1/(n*T)
  mode: in mean
  power: null
  params: {}
  assumptions: {}
source: /project
