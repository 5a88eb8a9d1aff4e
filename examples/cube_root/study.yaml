# Chernoff's estimate of a mode. No rate is claimed, so simstudy names one: the cube root, and not the square root.
defaults:
  - override /model: custom
label: cube_root
model:
  _target_: mode.error
sizes: [100, 400, 1600, 6400, 25600]
replications: 2000
