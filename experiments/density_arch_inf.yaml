# @package _global_
defaults:
  - override /model: density
  - override /process: arch_inf
  - override /loss: mise
claim: "Remark 3.2: the density estimate of ARCH(inf) data keeps the exponent 4/5"
bandwidth: {scale: 1.5}
loss: {interval: [-2.5, 2.5]}
sizes: {min: 2**9, max: 2**17, factor: 4}
replications: 900
expect: holds  # the summands' covariances are summable
