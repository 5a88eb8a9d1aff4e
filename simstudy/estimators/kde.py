"""The kernel density estimator of Rosenblatt and Parzen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simstudy.arrays import Array
from simstudy.estimators import data
from simstudy.estimators.fitted import Fitted, chosen, fitted
from simstudy.estimators.local import LocalEstimator, Sums


@dataclass(frozen=True, kw_only=True)
class KDE(LocalEstimator):
    """f(a) = sum K((z_t - a) / h) / (n h^d).

    Args:
        kernel: The name of K. In d dimensions it is a product over the coordinates.
        bandwidth: The rule that gives h.
    """

    option = "kde"
    takes = ("series",)

    def from_sums(self, sums: Sums, bandwidth: float | Array) -> Array:
        return sums.design[:, 0] * (1 / sums.volume)


def kernel_density(z: ArrayLike, at: ArrayLike, bandwidth: ArrayLike | str, kernel: str = "epanechnikov") -> Fitted:
    """f(a) = sum K((z_t - a) / h) / (n h^d), exactly, in O(n + m).

    Args:
        z: The observations, of shape (n,) or (n, d).
        at: The points a, of shape (m,) or (m, d).
        bandwidth: h, as one number or one per coordinate; or "cv" or "rule_of_thumb", to choose it from z.
        kernel: The name of K. In d dimensions it is a product over the coordinates.

    Returns:
        An array of m estimates, whose attribute `bandwidth` is h.
    """
    estimator = KDE(kernel=kernel)
    z = data.positions("z", z)
    at = data.points(at, z.shape[1])
    if isinstance(bandwidth, str):
        bandwidth = chosen(bandwidth, estimator, z, None)
    widths = data.bandwidths(bandwidth, z.shape[1], "coordinate")
    if not len(at):
        return fitted(np.empty(0), widths)
    return fitted(estimator.prepare(at, widths)(z, None), widths)
