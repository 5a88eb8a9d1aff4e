# Written by `make conf` from simstudy.estimators.panel_mean.PanelMean.
name: panel_mean
_target_: simstudy.PanelMean
kernel: epanechnikov
