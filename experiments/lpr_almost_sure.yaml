# @package _global_
defaults:
  - lpr_ar1
claim: "Theorem 1 along single paths"
nested: true
sizes: {max: 2**18, factor: 4}
replications: 1200
expect: holds  # the error over the bound stays bounded on each path
