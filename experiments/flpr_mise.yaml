defaults:
  - lpr_mise
  - override /estimator: flpr
claim: "FLPR's MISE on the same data"
expect: holds  # the classical 4/5
