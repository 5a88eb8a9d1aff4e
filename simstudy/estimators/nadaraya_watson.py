"""The Nadaraya-Watson estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simstudy.arrays import Array
from simstudy.estimators import data
from simstudy.estimators.base import Estimate
from simstudy.estimators.fitted import Fitted, chosen, fitted, warn_if_undefined
from simstudy.estimators.local import LocalEstimator, Sums
from simstudy.windows.scan import Scan
from simstudy.windows.windows import Windows

_SMALLEST_MASS = 1e-300  # below this, a sum of weights has lost digits to underflow


def ratio(response: Array, mass: Array) -> Array:
    """Weighted means, from each window's sums; NaN where it has no weight that floating point can resolve."""
    total = mass[..., 0]
    return response[..., 0] / np.where(np.abs(total) > _SMALLEST_MASS, total, np.nan)


@dataclass(frozen=True, kw_only=True)
class NadarayaWatson(LocalEstimator):
    """m(a) = sum y_t K((z_t - a) / h) / sum K((z_t - a) / h).

    Args:
        kernel: The name of K. In d dimensions it is a product over the coordinates.
        bandwidth: The rule that gives h.
    """

    option = "nadaraya_watson"
    takes = ("pairs",)
    ratio = True

    def from_sums(self, sums: Sums, bandwidth: float | Array) -> Array:
        return ratio(sums.response, sums.design)

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        if design is None:
            return super().prepare(at, bandwidth)
        scan = Scan(Windows(at, bandwidth, self.shape), design)

        def estimate(z: Array, y: Any) -> Array:
            response = scan.weighted(y, 1)
            return ratio(response.reshape(*y.shape[:-1], -1, 1), scan.design)

        return estimate


def nadaraya_watson(
    z: ArrayLike, y: ArrayLike, at: ArrayLike, bandwidth: ArrayLike | str, kernel: str = "epanechnikov"
) -> Fitted:
    """m(a) = sum y_t K((z_t - a) / h) / sum K((z_t - a) / h), exactly, in O(n + m).

    Args:
        z: The regressors, of shape (n,) or (n, d).
        y: The responses, of shape (n,).
        at: The points a, of shape (m,) or (m, d).
        bandwidth: h, as one number or one per coordinate; or "cv" or "rule_of_thumb", to choose it from the data.
        kernel: The name of K. In d dimensions it is a product over the coordinates.

    Returns:
        An array of m estimates, with NaN for an empty window. Its attribute `bandwidth` is h.
    """
    estimator = NadarayaWatson(kernel=kernel)
    z = data.positions("z", z)
    y = data.responses(y, z, "z")
    at = data.points(at, z.shape[1])
    given = chosen(bandwidth, estimator, z, y) if isinstance(bandwidth, str) else bandwidth
    widths = data.bandwidths(given, z.shape[1], "coordinate")
    if not len(at):
        return fitted(np.empty(0), widths)
    estimate = estimator.prepare(at, widths)(z, y)
    warn_if_undefined(estimate, bandwidth)
    return fitted(estimate, widths)
