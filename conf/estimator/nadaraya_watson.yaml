_target_: simstudy.estimators.nadaraya_watson.NadarayaWatson
kernel: epanechnikov
