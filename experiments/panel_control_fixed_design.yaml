# @package _global_
defaults:
  - override /model: panel
  - override /process: frozen
  - override /bandwidth: power
  - override /theory: custom
claim: "Control, Remark 5.1: five individuals whose design is fixed in time reach a plateau"
model: {individuals: 5}
estimator: {kernel: gaussian}
loss: {at: 0.5, quantile: 0.5}
theory: {bound: b^4 + 1/(T*b)}
sizes: {min: 2**7, max: 2**13, factor: 4}
replications: 400
expect: violated  # the estimate tends to the nearest individual's mean
