# @package _global_
defaults:
  - flpr_distance
claim: "Theorem 3 along single paths"
nested: true
expect: holds  # the distance over the bound falls as n^(-9/10) on each path, up to logs
