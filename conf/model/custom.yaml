defaults:
  - /loss@_global_.loss: given
  - /theory@_global_.theory: auto
_target_: null
params: {}
