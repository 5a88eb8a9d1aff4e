"""The kernel density estimator of Rosenblatt and Parzen."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simstudy.arrays import Array
from simstudy.estimators import data
from simstudy.estimators.base import Estimate, KernelEstimator
from simstudy.estimators.fitted import Fitted, chosen, fitted
from simstudy.windows.scan import Scan
from simstudy.windows.windows import Windows


@dataclass(frozen=True, kw_only=True)
class KDE(KernelEstimator):
    """f(a) = sum K((z_t - a) / h) / (n h^d).

    Args:
        kernel: The name of K. In d dimensions it is a product over the coordinates.
        bandwidth: The rule that gives h.
    """

    option = "kde"
    takes = ("series",)

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        windows = Windows(at, bandwidth, self.shape)
        volume = math.prod(windows.bandwidths.tolist())

        def estimate(z: Array, y: Array | None) -> Array:
            return Scan(windows, z).design[:, 0] / (len(z) * volume)

        return estimate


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
