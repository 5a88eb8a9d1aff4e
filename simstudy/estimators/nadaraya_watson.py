"""The Nadaraya-Watson estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators import data
from simstudy.estimators.base import Estimate, KernelEstimator
from simstudy.windows.scan import Scan
from simstudy.windows.windows import Windows


def ratio(response: Array, mass: Array) -> Array:
    """Weighted means; NaN where a window has no weight that floating point can resolve."""
    return response[:, 0] / np.where(np.abs(mass[:, 0]) > 1e-300, mass[:, 0], np.nan)


@dataclass(frozen=True, kw_only=True)
class NadarayaWatson(KernelEstimator):
    models = ("regression", "volatility", "fixed_design")
    ratio = True

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        windows = Windows(at, bandwidth, self.shape)
        fixed = None if design is None else Scan(windows, design)

        def estimate(z: Array, y: Any) -> Array:
            if fixed:
                return ratio(fixed.weighted(y, 1), fixed.design)
            scan = Scan(windows, z, y)
            return ratio(scan.response, scan.design)

        return estimate


def nadaraya_watson(z: Any, y: Any, at: Any, bandwidth: Any, kernel: str = "epanechnikov") -> Array:
    """m(a) = sum y_t K((z_t - a) / h) / sum K((z_t - a) / h), exactly, in O(n + m).

    Shapes are as for `kernel_density`. An empty window gives NaN.
    """
    estimator, z = NadarayaWatson(kernel=kernel), data.positions("z", z)
    y, at = data.responses(y, z, "z"), data.points(at, z.shape[1])
    widths = data.bandwidths(bandwidth, z.shape[1], "coordinate")
    return estimator.prepare(at, widths)(z, y) if len(at) else np.empty(0)
