# Written by `make conf` from simstudy.losses.losses.Given.
name: given
_target_: simstudy.Given
quantile: null
