name: regression_independent
title: Johannes and Subba Rao, Theorem 4.1
bound: b^(2*r) + b^-d * T^-min(u, 1) + T^-a * b^-(d * e)
mode: in probability
power: 2
when: regression and squared_loss and independent and j == 0
params:
  a: min(q*v, 1)
  e: 1 + q + q_FG * (1 - max(q*v, 1))
assumptions:
  the errors are independent of the design: independent
  the design is 2-mixing: v > 0
  joint densities exist and lie in some L^p, p > 2 (Assumption 4.1): q_FG > 0
  the truth and the design density are continuous: s > 0
  the estimator is a local constant, under a squared loss: p == 0 and squared_loss
