# Written by `make conf` from simstudy.estimators.bandwidth.Formula.
name: formula
_target_: simstudy.Formula
formula: n^(-1/5)
