title: The panel's exponent against the growth of N
caption: >-
  An independent design, with fractional errors that are shared (u = 0.6) and each individual's own (v = 0.2).
  The points use the bandwidth T^(-1/5). They follow min(4/5, u, v + kappa), above the best exponent that
  Theorem 5.1 gives. Both stop rising at kappa = u - v. Solid markers are simulated, with 95%
  intervals. Open markers are the limits of the exact risk.
axis: kappa, where N grows as T^kappa
range: [0, 0.7]
curves:
  - label: min(4/5, u, v + kappa)
    theory: {bound: b^4 + 1/(N*T*b) + T^-u + T^-v / N}
    bandwidth: T^(-1/5)
    vary: kappa
    params: {u: 0.6, v: 0.2}
  - {label: Theorem 5.1, theory: panel, vary: kappa, params: {r: 2, d: 1, q: 1, q_FG: 1, u: 0.6, v: 0.2}}
points:
  - label: measured
    at: {panel_growth_0: 0, panel_growth_2: 0.2, panel_growth_4: 0.4, panel_growth_6: 0.6}
