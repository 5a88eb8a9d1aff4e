defaults:
  - lpr_ar1
  - override /bandwidth: optimal
claim: "Proposition 2: for even p - j the bias bound is attained at the boundary"
estimator: {degree: 0}
loss: {part: bias}
replications: 2
expect: attained  # a one-sided window leaves h m'
