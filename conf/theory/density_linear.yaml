name: density_linear
title: Johannes and Subba Rao, (3.8) and (3.12) for linear processes
bound: b^(2*r) + 1/(T * b^d) + T^-min(u, 1)
mode: in mean
power: 2
when: density and squared_loss and linear
params: {}
assumptions:
  the loss is the squared error of a density estimate: density and squared_loss
  the process is linear: linear
  the density is continuous: s > 0
