name: panel
title: Johannes and Subba Rao, Theorem 5.1
bound: b^(2*r) + 1/(T * b^d) + T^-a_u * b^-(d * e_u) + T^-a_v * b^-(d * e_v) / N
mode: in probability
power: 2
when: panel and squared_loss
params:
  a_u: min(q*u, 1)
  e_u: 1 + q + q_FG * (1 - max(q*u, 1))
  a_v: min(q*v, 1)
  e_v: 1 + q + q_FG * (1 - max(q*v, 1))
assumptions:
  the panel is 2-mixing within and between individuals: v > 0 and u > 0
  the responses have more than two moments: moments > 2
  joint densities exist and lie in some L^p, p > 2 (Assumption 5.1): q_FG > 0
  the truth and the design density are continuous: s > 0
  the estimator is a local constant, under a squared loss: p == 0 and squared_loss
