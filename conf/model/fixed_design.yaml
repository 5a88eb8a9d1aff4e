# Written by `make conf` from simstudy.models.fixed_design.FixedDesign.
defaults:
  - /noise@_global_.noise: ar1
  - /estimator@_global_.estimator: lpr
  - /reference@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: sup
  - /theory@_global_.theory: auto
  - _self_
name: fixed_design
_target_: simstudy.FixedDesign
dimension: 1
smoothness: null
function: sin(2*pi*x)
density: null
