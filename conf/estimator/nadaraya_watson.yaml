# Written by `make conf` from simstudy.estimators.nadaraya_watson.NadarayaWatson.
name: nadaraya_watson
_target_: simstudy.NadarayaWatson
kernel: epanechnikov
