# Written by `make conf` from simstudy.estimators.bandwidth.Power.
name: power
_target_: simstudy.Power
scale: 1.0
exponent: 0.2
log: false
