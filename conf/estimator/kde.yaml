_target_: simstudy.estimators.kde.KDE
kernel: epanechnikov
