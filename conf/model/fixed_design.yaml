defaults:
  - /process@_global_.noise: ar1
  - /estimator@_global_.estimator: lpr
  - /estimator@_global_.reference: null
  - /bandwidth@_global_.bandwidth: optimal
  - /loss@_global_.loss: sup
  - /theory@_global_.theory: auto
_target_: simstudy.models.fixed_design.FixedDesign
function: sin(2*pi*x)
density: null
dimension: 1
smoothness: null
