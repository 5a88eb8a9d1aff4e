name: classical_sup
title: The classical uniform rate of kernel estimators under weak dependence
bound: h^(r - j) + sqrt(log(n) / (n * h^(d + 2*j)))
mode: almost surely
power: 1
when: sup_loss
params: {}
assumptions:
  the data are geometrically strongly mixing: strong == inf
  joint densities are bounded: q_F == 1
  0 < phi < (1 - 2/delta)/d, for delta moments: 0 < phi and phi * d < 1 - 2/moments
  the truth is continuous: s > 0
