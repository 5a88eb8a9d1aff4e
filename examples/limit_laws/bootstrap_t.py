"""The bootstrap-t's one-sided coverage error is of order 1/n, and the percentile bound's only of order n^(-1/2).

Both are upper confidence bounds, at the level 90%, for the correlation rho of normal pairs. They come from the
parametric bootstrap. With the normal quantile z = 1.28 and rho = 0.6, Edgeworth expansions give their errors:

    percentile     rho phi(z) / sqrt(n)                   = 0.1 / sqrt(n)
    bootstrap-t    (1 - rho^2) z (z^2 + 1/2) phi(z) / n   = 0.3 / n

So the bootstrap-t should be faster than n^(-1/2), and the percentile bound should violate 1/n.

The largest of B resampled values stands for their quantile at B / (B + 1). B moves the constants a little, and not the
rates. A small one leaves the work for replications, of which so small an error needs many.
"""

import numpy as np

import simstudy as ss

RHO = 0.6
RESAMPLES = 9
LEVEL = RESAMPLES / (RESAMPLES + 1)


def correlations(rho, n, rng, shape):
    """Sample correlations of n normal pairs, by Bartlett's decomposition, whose cost does not grow with n."""
    explained = rho / np.sqrt(1 - rho**2) * np.sqrt(rng.chisquare(n - 1, shape)) + rng.standard_normal(shape)
    return explained / np.sqrt(explained**2 + rng.chisquare(n - 2, shape))


@ss.batched
def resampled(n, rng, count):
    """Each sample's correlation, and those of its resamples, which both bounds share."""
    r = correlations(RHO, n, rng, (count, 1))
    return r, correlations(r, n, rng, (count, RESAMPLES))


@ss.batched
def percentile(data):
    _, resamples = data
    return {"high": resamples.max(axis=1)}


@ss.batched
def bootstrap_t(data):
    """The standard error of r is (1 - r^2) / sqrt(n), and sqrt(n) cancels."""
    r, resamples = data
    studentised = (resamples - r) / (1 - resamples**2)
    return {"high": (r - (1 - r**2) * studentised).max(axis=1)}


study = ss.Study(
    model=resampled,
    estimators={"Percentile": percentile, "Bootstrap-t": bootstrap_t},
    truth=RHO,
    sizes=[6 * 2**k for k in range(8)],
    replications=500_000,
)
CLAIMS = {"Percentile": "1/n", "Bootstrap-t": "n^(-1/2)"}  # each is held against the rate of the other

if __name__ == "__main__":
    print(*study.run().judge(CLAIMS, of="coverage", level=LEVEL), sep="\n")
