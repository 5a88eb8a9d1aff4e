"""Trimmed and relative measures, each a function of one cell's rows, for an estimator that has no mean.

The instrumental-variable estimator with one instrument is a ratio of two nearly normal numbers. Its simulated bias and
RMSE never settle, however many replications there are. Its trimmed RMSE does, and falls as n^(-1/2).
"""

import numpy as np
from scipy.stats import iqr, norm, trim_mean

import simstudy as ss

SLOPE = 2.0


def endogenous(n, rng):
    """The regressor x shares the shock u with the outcome y. The instrument z does not."""
    z, u, v = rng.standard_normal((3, n))
    x = 0.5 * z + 0.8 * u + 0.6 * v
    return z, x, SLOPE * x + u


def instrumental(data):
    z, x, y = data
    slope = z @ y / (z @ x)
    return {"estimate": slope, "se": np.std(y - slope * x) * np.sqrt(z @ z) / abs(z @ x)}


def errors(rows):
    return rows["estimate"].to_numpy() - rows["truth"].to_numpy()


def relative_median_bias(rows):
    """In per cent of the truth."""
    return 100 * np.median(errors(rows)) / rows["truth"].iloc[0]


def trimmed_rmse(rows):
    """Without the smallest and the largest 5% of the squared errors."""
    return np.sqrt(trim_mean(errors(rows) ** 2, 0.05))


def relative_error_of_se(rows):
    """By how many per cent the median standard error exceeds the spread that the quartiles show."""
    spread = iqr(errors(rows)) / (2 * norm.ppf(0.75))
    return 100 * (np.median(rows["se"]) / spread - 1)


OWN = {"Median bias, %": relative_median_bias, "Trimmed RMSE": trimmed_rmse, "Error of SE, %": relative_error_of_se}

study = ss.Study(
    model=endogenous, estimator=instrumental, truth=SLOPE, sizes=[25, 100, 400, 1600, 6400], replications=2000
)

if __name__ == "__main__":
    result = study.run()
    print(result.latex(["bias", "rmse"], own=OWN))
    print(*result.judge("n^(-1/2)", of=trimmed_rmse))
