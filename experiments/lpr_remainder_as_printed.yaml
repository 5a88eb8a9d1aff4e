defaults:
  - lpr_ar1
  - override /loss: mse
claim: "Control, misprint in (2.9): without a Lipschitz second derivative the remainder is not O(h^3)"
model: {function: "abs(x - 1/2)^2.25"}
loss: {at: 0.5, part: bias}
theory: {bound: h^6}
sizes: {max: 2**18}
replications: 2
expect: violated  # m''(1/2) = 0, so the bias there is the remainder, of order h^2.25
