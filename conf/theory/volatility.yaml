name: volatility
title: Johannes and Subba Rao, Remark 4.2, with its term 1/(T b^d) restored
bound: b^(2*r) + 1/(T * b^d) + T^-a * b^-(d * e)
mode: in probability
power: 2
when: volatility and squared_loss and j == 0
params:
  a: min(q*v, 1)
  e: 1 + q + q_FG * (1 - max(q*v, 1))
assumptions:
  the squared errors have short memory and a variance: u > 1 and moments >= 2
  the design is 2-mixing: v > 0
  joint densities exist and lie in some L^p, p > 2 (Assumption 4.1): q_FG > 0
  the truth and the design density are continuous: s > 0
  the estimator is a local constant, under a squared loss: p == 0 and squared_loss
