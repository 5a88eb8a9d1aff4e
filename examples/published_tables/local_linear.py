"""Bias, variance and MSE of local linear regression at five points, each with its own bandwidth.

The design is that of Table 2 in Calonico, Cattaneo and Farrell (2019), Journal of Statistical Software 91(8).
"""

from functools import partial

import numpy as np

import simstudy as ss

BANDWIDTHS = {0: 0.347, 0.25: 0.253, 0.5: 0.175, 0.75: 0.270, 1: 0.491}


def mean(x):
    return np.sin(2 * x - 1) + 2 * np.exp(-16 * (x - 0.5) ** 2)


def sample(n, rng):
    x = rng.random(n)
    return x, mean(x) + rng.standard_normal(n)


def error(data, at):
    (estimate,) = ss.local_polynomial(*data, [at], BANDWIDTHS[at], kernel="epanechnikov")
    return estimate - mean(at)


study = ss.Study(
    model=sample,
    estimators={f"x = {at}": partial(error, at=at) for at in BANDWIDTHS},
    truth=0,
    sizes=[500],
    replications=5000,
)

if __name__ == "__main__":
    print(study.run().latex(["bias", "sd", "mse"]))
