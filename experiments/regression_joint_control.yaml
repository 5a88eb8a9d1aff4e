# @package _global_
defaults:
  - regression_joint_long
  - override /theory: custom
claim: "Control: a sticky design with held errors misses the rate for independent data"
theory: {bound: b^4 + 1/(T*b^d)}
replications: 1500
expect: violated  # long stays near the median hold one error, so about 0.4 against 4/5
