"""The pooled mean function of a panel."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simstudy.arrays import Array
from simstudy.estimators import data
from simstudy.estimators.fitted import Fitted, chosen, fitted, warn_if_undefined
from simstudy.estimators.local import LocalEstimator, Summing, Sums
from simstudy.estimators.nadaraya_watson import ratio
from simstudy.windows.scan import Scan
from simstudy.windows.windows import Windows


def _groups(bandwidth: float | Array) -> list[tuple[float, Array | slice]]:
    """Each distinct bandwidth, with the individuals that use it. They count as one sample."""
    widths = np.unique(bandwidth).tolist()
    if len(widths) == 1:
        return [(widths[0], slice(None))]
    return [(width, np.flatnonzero(bandwidth == width)) for width in widths]


@dataclass(frozen=True, kw_only=True)
class PanelMean(LocalEstimator):
    """m(a) = sum y_it K_i(z_it - a) / sum K_i(z_it - a), where K_i(u) = K(u / b_i) / b_i^d.

    Args:
        kernel: The name of K. In d dimensions it is a product over the coordinates.
        bandwidth: The rule that gives the common bandwidth, of which the model makes each b_i a multiple.
    """

    option = "panel_mean"
    takes = ("panel",)

    def from_sums(self, sums: Sums, bandwidth: float | Array) -> Array:
        return ratio(sums.response, sums.design)

    def summing(self, at: Array, bandwidth: float | Array, stacked: bool = False) -> Summing:
        """The function from one panel to its sums of K_i, which are already divided by b_i^d."""
        assert not stacked
        groups = [(Windows(at, width, self.shape), rows) for width, rows in _groups(bandwidth)]

        def sums(z: Array, y: Any) -> Sums:
            total = Sums(np.zeros((len(at), 1)), np.zeros((len(at), 1)), y.size)
            for windows, rows in groups:
                scan = Scan(windows, z[rows], y[rows].ravel())
                volume = windows.bandwidths.prod()
                total.design += scan.design / volume
                total.response += scan.response / volume
            return total

        return sums


def panel_mean(
    z: ArrayLike, y: ArrayLike, at: ArrayLike, bandwidth: ArrayLike | str, kernel: str = "epanechnikov"
) -> Fitted:
    """m(a) = sum y_it K_i(z_it - a) / sum K_i(z_it - a), where K_i(u) = K(u / b_i) / b_i^d.

    Args:
        z: The regressors of N individuals at T times, of shape (N, T) or (N, T, d).
        y: The responses, of shape (N, T).
        at: The points a, of shape (m,) or (m, d).
        bandwidth: b, as one number or one per individual; or "cv" or "rule_of_thumb", to choose a common one.
        kernel: The name of K. In d dimensions it is a product over the coordinates.

    Returns:
        An array of m estimates, with NaN for an empty window. Its attribute `bandwidth` is b.
    """
    estimator = PanelMean(kernel=kernel)
    z = data.positions("z", z, axes=2)
    y = data.responses(y, z, "z")
    at = data.points(at, z.shape[2])
    given = chosen(bandwidth, estimator, z, y) if isinstance(bandwidth, str) else bandwidth
    widths = data.bandwidths(given, len(z), "individual")
    if not len(at):
        return fitted(np.empty(0), widths)
    estimate = estimator.prepare(at, widths)(z, y)
    warn_if_undefined(estimate, bandwidth)
    return fitted(estimate, widths)
