defaults:
  - lpr_mise
  - override /estimator: glpr
claim: "GLPR's MISE on the same data"
expect: holds  # the classical 4/5
