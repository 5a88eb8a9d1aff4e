"""Exact variance of the density estimator with a Gaussian kernel on a Gaussian process, at any n."""

import numpy as np

from simstudy.arrays import Array
from simstudy.processes.base import Process
from simstudy.quadrature import log_panels

_NEAR = 4096  # lags that are summed; the rest are integrated


def lag_rule(n: float) -> tuple[Array, Array]:
    """Lags, and weights that sum a smooth function of |t| over -n < t < n."""
    lags = np.arange(min(n, _NEAR), dtype=float)
    counts = np.where(lags == 0, 1.0, 2.0)
    if n <= _NEAR:
        return lags, counts
    nodes, weights = log_panels(_NEAR - 0.5, n)
    whole = np.floor(nodes)  # with the next lag, in case the signs alternate
    return np.concatenate([lags, whole, whole + 1]), np.concatenate([counts, weights, weights])


def variance(process: Process, n: float, bandwidth: float, axes: list[tuple[Array, Array]]) -> float:
    """The variance, summed over a product rule that has (points, weights) on each axis.

    E K_h(Z_0 - z) K_h(Z_t - z) is a bivariate normal density with variances sd^2 + h^2 and covariance r_t.
    Its ratio to the squared mean is taken through logs, which keeps covariances of 1e-20 accurate.
    """
    lags, counts = lag_rule(n)
    covariance = process.autocovariance(lags)
    assert covariance is not None
    total = process.sd**2 + bandwidth**2
    correlation = covariance / total

    room = np.where(lags == 0, 0, process.sd**2 - covariance) + bandwidth**2  # total - r_t, without cancellation
    log_room = np.where(correlation < 0.5, np.log1p(-np.minimum(correlation, 0.5)), np.log(room / total))
    log_determinant = log_room + np.log1p(correlation)

    mean_square = 1.0
    log_ratio = np.zeros(len(lags))
    for points, weights in axes:
        squares = weights * np.exp(-(points**2) / total) / (2 * np.pi * total)
        exponents = np.outer(correlation / (1 + correlation), points**2 / total)
        excess = np.expm1(exponents - log_determinant[:, None] / 2)
        mean_square *= squares.sum()
        log_ratio += np.log1p(excess @ squares / squares.sum())
    return float(mean_square * (counts * (1 - lags / n)) @ np.expm1(log_ratio) / n)
