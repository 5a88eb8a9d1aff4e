title: The MISE of FLPR and GLPR over that of LPR
caption: >-
  AR(1) errors with rho = 0.9 and h = n^(-1/5)/2, on the same data, with the standard errors of paired
  replications. A ratio below 1 favours whitening. No verdict is attached.
ratios:
  FLPR / LPR: [flpr_mise, lpr_mise]
  GLPR / LPR: [glpr_mise, lpr_mise]
