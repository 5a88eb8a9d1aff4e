model: {_target_: means.draw}
estimators: {Mean: {_target_: means.mean}, Median: {_target_: numpy.median}}
truth: 0
rate: 1/(N*T)
sizes: {N: [2, 4], T: [8, 16]}
replications: 12
