# Written by `make conf` from simstudy.estimators.bandwidth.Optimal.
name: optimal
_target_: simstudy.Optimal
scale: 1.0
