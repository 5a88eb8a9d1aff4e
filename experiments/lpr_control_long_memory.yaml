# @package _global_
defaults:
  - lpr_ar1
  - override /noise: fgn
claim: "Control: long-memory errors break Theorem 1"
noise: {hurst: 0.8}
sizes: {work: 0.1}
expect: violated  # the noise is (nh)^(-u/2) with u = 0.4, so 0.16 against 0.4
