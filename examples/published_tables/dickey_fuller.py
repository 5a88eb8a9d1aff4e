"""Critical values of the Dickey-Fuller t statistic, for a regression with no constant."""

import numpy as np

import simstudy as ss


def random_walk(n, rng):
    """n Gaussian steps from 0."""
    return np.append(0, rng.standard_normal(n).cumsum())


def dickey_fuller(y):
    """The t statistic of the slope in the regression of y_t - y_(t-1) on y_(t-1)."""
    lagged = y[:-1]
    steps = np.diff(y)
    slope = lagged @ steps / (lagged @ lagged)
    residuals = steps - slope * lagged
    variance = residuals @ residuals / (len(steps) - 1)
    return {"t": slope / np.sqrt(variance / (lagged @ lagged))}


study = ss.Study(model=random_walk, estimator=dickey_fuller, sizes=[25, 50, 100, 250, 500], replications=20_000)

if __name__ == "__main__":
    print(study.run().latex(["t_q0.01", "t_q0.05"], quantiles=[0.01, 0.05]))
