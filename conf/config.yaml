# The model names the other groups that it uses, with their default options.
defaults:
  - model: fixed_design
  - _self_

label: study
claim: null          # what the study is meant to show; `reproduce` runs the experiments that have one
sizes: {min: 512, max: 65536, factor: 2, values: null}
replications: 200
precision: null      # a half-width for the exponent, in place of `replications`
budget: 10000        # with `precision`: the cost of this many replications at every size
seed: 0
jobs: null           # every core, as far as memory allows
backend: null        # threads for shipped parts; processes for users' code that takes long enough
scheduler: null
nested: false
sampling: auto
exact: true
expect: holds
tolerance: 0.03
