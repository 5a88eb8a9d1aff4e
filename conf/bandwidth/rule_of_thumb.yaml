_target_: simstudy.estimators.bandwidth.RuleOfThumb
