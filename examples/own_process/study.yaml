# Local linear regression when the errors' variance switches between two regimes.
defaults:
  - lpr_ar1
  - override /noise: custom
label: regime_switching
noise:
  _target_: regimes.switching
  params: {stay: 0.95}
  strong_mixing: inf  # geometric; with these, the theorem's assumptions can be checked
  moments: inf
sizes: {max: 2**17}
