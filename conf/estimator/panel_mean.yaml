_target_: simstudy.estimators.panel_mean.PanelMean
kernel: epanechnikov
