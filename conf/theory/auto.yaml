# The first of these whose `when` holds, and whose parameters the study determines.
name: auto
candidates:
  - rho_estimate
  - local_polynomial
  - fixed_design_mse
  - density_linear
  - density_minimal
  - density_mixing
  - panel
  - volatility
  - regression_independent
  - regression_joint
  - classical_sup
  - classical_mse
params: {}
