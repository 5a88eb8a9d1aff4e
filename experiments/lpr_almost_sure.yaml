# @package _global_
defaults:
  - lpr_ar1
claim: "Theorem 1 along single paths"
nested: true
sizes: {min: 2**8, max: 2**16, factor: 4}
replications: 2400
expect: holds  # the error over the bound stays bounded on each path
