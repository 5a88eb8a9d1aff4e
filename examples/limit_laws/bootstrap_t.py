"""The bootstrap-t's one-sided coverage error is of order 1/n, and the percentile bound's only of order n^(-1/2).

Both are upper confidence bounds, at the level 90%, for the mean of U^4 with U uniform. Edgeworth expansions give the
errors, for the skewness g = 1.38, the excess kurtosis k = 0.69 and the normal quantile z = 1.28:

    percentile     -g (z^2 + 2) phi(z) / (6 sqrt(n))              = -0.15 / sqrt(n)
    bootstrap-t    (3 g^2 / 2 - k) z (2 z^2 + 1) phi(z) / (6 n)   =  0.35 / n

So n^(-1/2) should hold for both, and the bootstrap-t should be faster than that.

The largest of B resampled values stands for their quantile at B / (B + 1). The orders of the errors do not depend on
B, so a small one spends the work on replications, of which so small an error needs many.
"""

from typing import NamedTuple

import numba
import numpy as np

import simstudy as ss

RESAMPLES = 9
LEVEL = RESAMPLES / (RESAMPLES + 1)


class Bound(NamedTuple):
    high: float


@numba.njit
def resampled(n, rng):
    """The means and the standard deviations of a sample, which comes first, and of its resamples."""
    sample = rng.random(n) ** 4
    means = np.empty(RESAMPLES + 1)
    sds = np.empty(RESAMPLES + 1)
    for row in range(RESAMPLES + 1):
        total = 0.0
        squares = 0.0
        for place in range(n):
            value = sample[int(n * rng.random()) if row else place]
            total += value
            squares += value * value
        means[row] = total / n
        sds[row] = np.sqrt(squares / n - means[row] ** 2)
    return means, sds


@numba.njit
def percentile(data):
    means, _ = data
    return Bound(means[1:].max())


@numba.njit
def bootstrap_t(data):
    means, sds = data
    studentised = (means[1:] - means[0]) / sds[1:]
    return Bound(means[0] - sds[0] * studentised.min())


study = ss.Study(
    model=resampled,
    estimators={"Percentile": percentile, "Bootstrap-t": bootstrap_t},
    truth=1 / 5,
    sizes=[24, 48, 96, 192, 384],
    replications=300_000,
)

if __name__ == "__main__":
    result = study.run()
    print(result.latex("coverage", level=LEVEL, digits=4))
    print(*result.judge("n^(-1/2)", of="coverage", level=LEVEL), sep="\n")
