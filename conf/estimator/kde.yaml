# Written by `make conf` from simstudy.estimators.kde.KDE.
name: kde
_target_: simstudy.KDE
kernel: epanechnikov
