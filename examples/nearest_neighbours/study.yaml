# k-nearest-neighbour regression from scikit-learn, with k = n h neighbours.
defaults:
  - override /model: regression
  - override /process: ar1
  - override /noise: iid
  - override /estimator: custom
  - override /loss: mise
label: nearest_neighbours
model: {function: sin(2*x)}
estimator: {_target_: neighbours.regressor}
bandwidth: {scale: 0.4}
theory: {bound: h^4 + 1/(n*h)}
sizes: {min: 2**8, max: 2**13}
replications: 100
expect: not_violated  # so short a ladder cannot confirm 4/5, but it would refute a rate that is far off
