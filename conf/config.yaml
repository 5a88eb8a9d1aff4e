# Written by `make conf` from simstudy.study.study.Study.
defaults:
  - model: fixed_design
  - _self_
label: study
claim: null
truth: null
constant: null
sizes:
  min: 512
  max: 65536
  factor: 2.0
  values: null
  work: 1.0
over: null
replications: null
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
hydra:
  searchpath: ['pkg://simstudy.experiments']
