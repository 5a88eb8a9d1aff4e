# @package _global_
defaults:
  - override /bandwidth: power
  - override /loss: mse
  - override /theory: custom
claim: "Control, misprint in (2.9): without a Lipschitz second derivative the remainder is not O(h^3)"
model: {function: "abs(x - 1/2)^2.25"}
bandwidth: {scale: 0.5, exponent: 1/5, log: true}
loss: {at: 0.5, part: bias}
theory: {bound: h^6}
sizes: {min: 2**10, max: auto}
replications: 2
expect: violated  # m''(1/2) = 0, so the bias there is the remainder, of order h^2.25
