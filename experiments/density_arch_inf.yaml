# @package _global_
defaults:
  - override /model: density
  - override /process: arch_inf
  - override /loss: mise
claim: "Remark 3.2: the density estimate of ARCH(inf) data keeps the exponent 4/5"
bandwidth: {scale: 1.2}
loss: {interval: [-2.5, 2.5]}
sizes: {min: 2**7, max: 2**15, factor: 4}
replications: 3000
expect: holds  # the summands' covariances are summable
