# Written by `make conf` from simstudy.measures.losses.Given.
name: given
_target_: simstudy.Given
quantile: null
