# @package _global_
defaults:
  - regression_joint_control
claim: "Control: a sticky design in two dimensions misses the rate for independent data"
model: {dimension: 2}
process: {size: 0.3, q: 0}
bandwidth: {exponent: 1/6}
sizes: {factor: 4, max: 2**14}
expect: violated  # repeated values hold one error, which is far slower than 2/3
