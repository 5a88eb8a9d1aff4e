# Written by `make conf` from simstudy.estimators.bandwidth.Oracle.
name: oracle
_target_: simstudy.Oracle
replications: 200
