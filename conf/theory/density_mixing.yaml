name: density_mixing
title: Johannes and Subba Rao, Theorem 3.2 and (4.4)
bound: b^(2*r) + 1/(T * b^d) + T^-min(v, 1) * b^-(d * e)
mode: in mean
power: 2
when: density and squared_loss
params:
  e: 2 + q_F * (1 - max(v, 1))
assumptions:
  the loss is the squared error of a density estimate: density and squared_loss
  the series is 2-mixing, with a size other than 1, where a log is missing: 0 < v < 1 or v > 1
  joint densities exist and lie in some L^p, p > 2 (Assumption 3.1): q_F > 0
  the density is continuous: s > 0
