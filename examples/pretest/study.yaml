# At each beta the coverage of an interval after a pretest tends to 95%, but its lowest coverage does not.
defaults:
  - override /model: custom
label: pretest
model:
  _target_: pretest.miss
theory:
  bound: n^(-1/2)
over:
  beta: {between: [-1, 1]}
sizes: [40, 120, 400, 1200]
replications: 400
expect: violated  # at beta of order n^(-1/2) the test often drops the control, and the bias is as large as the se
