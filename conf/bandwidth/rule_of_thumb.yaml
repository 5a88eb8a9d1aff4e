# Written by `make conf` from simstudy.estimators.bandwidth.RuleOfThumb.
name: rule_of_thumb
_target_: simstudy.RuleOfThumb
