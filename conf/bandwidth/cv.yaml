# Written by `make conf` from simstudy.estimators.cross_validation.CrossValidation.
name: cv
_target_: simstudy.CrossValidation
block: null
