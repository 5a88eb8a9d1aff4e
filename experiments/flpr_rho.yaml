defaults:
  - flpr_ar1
  - override /loss: rho
claim: "The estimate of rho has the exponent 1/2"
sizes: {max: 2**18}
replications: 400
expect: holds  # its bias, 1/(nh) + h^4, is of smaller order
