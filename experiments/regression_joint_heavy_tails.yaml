# @package _global_
defaults:
  - override /model: regression
  - override /process: sticky
  - override /bandwidth: optimal
  - override /loss: mise
claim: "Corollary 4.4 with q = 1/2: responses with four moments, held on a sticky design with v = 4"
model: {function: "0", errors: held}
process: {size: 4, q: 1}
noise: {innovation: t, df: 4}
bandwidth: {scale: 1}
loss: {quantile: 0.75}
sizes: {min: 2**7, max: 2**15, factor: 4}
replications: 600
expect: holds  # qv = 2 is above 1 + q/q_FG = 3/2, so the variance is 1/(Tb)
