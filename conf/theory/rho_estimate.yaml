name: rho_estimate
title: The lag-one autocorrelation of the residuals
bound: n^(-1/2) + 1/(n*h) + h^(2*r)
mode: in mean
power: 1
when: rho_loss
params: {}
assumptions:
  the errors have short memory: u > 1
  the errors have four moments: moments >= 4
