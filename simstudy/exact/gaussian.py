"""Exact variance of the density estimator with a Gaussian kernel on a Gaussian process, at any n."""

import numpy as np

from simstudy.arrays import Array
from simstudy.processes.base import Process
from simstudy.quadrature import log_panels

_NEAR = 4096  # lags that are summed; the rest are integrated


def variance(process: Process, n: float, bandwidth: float, axes: list[tuple[Array, Array]]) -> float:
    """The variance, summed over a product rule that has (points, weights) on each axis.

    E K_h(Z_0 - z) K_h(Z_t - z) is a bivariate normal density with variances sd^2 + h^2 and covariance r_t.
    Its ratio to the squared mean is taken through logs, which keeps covariances of 1e-20 accurate.
    """
    lags = np.arange(min(n, _NEAR), dtype=float)
    counts = np.where(lags == 0, 1.0, 2.0)
    if n > _NEAR:  # an even and an odd lag at each node, in case the signs alternate
        nodes, weights = log_panels(_NEAR - 0.5, n)
        lags = np.concatenate([lags, np.floor(nodes), np.floor(nodes) + 1])
        counts = np.concatenate([counts, weights, weights])
    covariance, total = process.autocovariance(lags), process.sd**2 + bandwidth**2
    assert covariance is not None
    c = covariance / total
    room = np.where(lags == 0, 0, process.sd**2 - covariance) + bandwidth**2
    log_determinant = np.where(c < 0.5, np.log1p(-np.minimum(c, 0.5)), np.log(room / total)) + np.log1p(c)
    mean_square, log_ratio = 1.0, np.zeros(len(lags))
    for points, weights in axes:
        squares = weights * np.exp(-(points**2) / total) / (2 * np.pi * total)
        excess = np.expm1(np.outer(c / (1 + c), points**2 / total) - log_determinant[:, None] / 2)
        mean_square *= squares.sum()
        log_ratio += np.log1p(excess @ squares / squares.sum())
    return float(mean_square * (counts * (1 - lags / n)) @ np.expm1(log_ratio) / n)
