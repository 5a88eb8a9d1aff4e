name: classical_mse
title: The classical squared error of kernel estimators under weak dependence
bound: h^(2*(r - j)) + 1/(n * h^(d + 2*j))
mode: in mean
power: 2
when: squared_loss
params: {}
assumptions:
  the 2-mixing size exceeds 1 + 1/q_F: q_F > 0 and v * q_F > 1 + q_F
  the truth is continuous: s > 0
