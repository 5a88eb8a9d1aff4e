_target_: simstudy.estimators.cross_validation.CrossValidation
block: null  # log n
