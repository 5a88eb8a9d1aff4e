label: custom
claim: null
truth: null
sizes:
  min: 512
  max: 65536
  factor: 2.0
  values: [100, 200, 400]
  work: 1.0
replications: 20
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
jobs: 1
backend: threads
scheduler: null
timeout: null
model:
  name: custom
  _target_: mine.error
  params: {}
loss:
  name: given
  _target_: simstudy.Given
  quantile: null
theory:
  name: custom
  title: The stated bound
  bound: 1/n
  mode: in mean
  power: null
  params: {}
  assumptions: {}
source: /project
