name: density_minimal
title: Johannes and Subba Rao, Proposition 3.1
bound: b^(2*r) + T^-min(v, 1) * b^-(d * (1 + 1/max(v, 1)))
mode: in mean
power: 2
when: density and squared_loss and q_F == 0
params: {}
assumptions:
  the loss is the squared error of a density estimate: density and squared_loss
  the series is 2-mixing, with a size other than 1, where a log is missing: 0 < v < 1 or v > 1
  the density has a bounded second derivative: s >= 2
  the kernel is rectangular, and d = 1: kernel_continuous == 0 and d == 1
