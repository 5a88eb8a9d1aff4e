title: "Figure 1 of the second paper, for r = 1"
caption: >-
  The lines are the exponents of Theorem 3.2 (with q_F = 1) and of (3.12), each at its best bandwidth.
  At that bandwidth the bias attains the line by construction, so the points measure the variance.
  Solid markers are simulated, with 95% intervals. Open markers are the limits of the exact risk, which
  the sticky chain approaches far beyond any simulation.
axis: Mixing and covariance size
range: [0.04, 3.2]
curves:
  - {label: 2-mixing, theory: density_mixing, vary: v, params: {r: 1, d: 1, q_F: 1}}
  - {label: linear, theory: density_linear, vary: u, params: {r: 1, d: 1}}
points:
  - label: sticky chain
    at: {figure1_r1_mixing_long: 0.5, figure1_r1_mixing_middle: 1.5, figure1_r1_mixing_short: 3}
  - label: Gaussian process
    at: {figure1_r1_linear_long: 0.4, figure1_r1_linear_short: 1.5}
