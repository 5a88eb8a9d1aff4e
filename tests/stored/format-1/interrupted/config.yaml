label: custom
claim: null
sizes:
  min: 512
  max: 65536
  factor: 2.0
  values:
  - 100
  - 200
  - 400
replications: 20
precision: null
budget: 10000
seed: 0
jobs: 1
backend: threads
scheduler: null
nested: false
sampling: auto
exact: true
expect: holds
tolerance: 0.03
model:
  name: custom
  _target_: mine.error
  params: {}
loss:
  name: given
  _target_: simstudy.study.losses.Given
  quantile: null
theory:
  name: custom
  title: The stated bound
  bound: 1/n
  mode: in mean
  power: null
  params: {}
  assumptions: {}
source: ..
