name: local_polynomial
title: Uniform strong consistency of local polynomial regression, Corollaries 1 and 2
bound: h^(r - j) + sqrt(log(n) / (n * h^(1 + 2*j)))
mode: almost surely
power: 1
when: fixed_design and sup_loss
params: {}
assumptions:
  the design is fixed, with a positive density (A.3): fixed_design and positive_density
  the kernel is positive, Lipschitz and of bounded support (A.1): kernel_order == 2 and kernel_compact and kernel_continuous
  the truth has p + 1 derivatives (A.4): s >= p + 1
  the errors have more than two moments (A.5): moments > 2
  0 < phi < 1 - 2/delta, for delta moments (A.7): 0 < phi and phi < 1 - 2/moments
  the errors are strongly mixing, and fast enough (A.6, A.7): >-
    strong == inf or strong * max((1 - phi)/2 - 1/moments, 0) > 5*(1 + phi)/2 + 3/moments
  GLPR and FLPR have AR(1) errors: whitened <= ar1
