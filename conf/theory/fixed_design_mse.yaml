name: fixed_design_mse
title: Johannes and Subba Rao, the fixed-design bound after Corollary 4.2
bound: b^(2*(r - j)) + T^-min(u, 1) * b^-(1 + 2*j)
mode: in mean
power: 2
when: fixed_design and squared_loss
params: {}
assumptions:
  the design is fixed, with a positive density: fixed_design and positive_density
  the loss is a squared error: squared_loss
  the covariance size is not exactly 1, where a log is missing: u < 1 or u > 1
  the truth is continuous: s > 0
