"""The pooled mean function of a panel."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators import data
from simstudy.estimators.base import Estimate, KernelEstimator
from simstudy.estimators.nadaraya_watson import ratio
from simstudy.windows.scan import Scan
from simstudy.windows.windows import Windows


@dataclass(frozen=True, kw_only=True)
class PanelMean(KernelEstimator):
    models = ("panel",)

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        widths, groups = np.unique(bandwidth, return_inverse=True)
        members: list[Any] = (
            [np.flatnonzero(groups == i) for i in range(len(widths))] if len(widths) > 1 else [slice(None)]
        )
        plans = [Windows(at, width, self.shape) for width in widths]

        def estimate(z: Array, y: Any) -> Array:
            response, mass = np.zeros((2, len(at), 1))
            for rows, windows in zip(members, plans):  # individuals with one bandwidth are one sample
                values = y[rows].ravel()
                scan = Scan(windows, z[rows].reshape(len(values), -1), values)
                response += scan.response / windows.bandwidths.prod()
                mass += scan.design / windows.bandwidths.prod()
            return ratio(response, mass)

        return estimate


def panel_mean(z: Any, y: Any, at: Any, bandwidth: Any, kernel: str = "epanechnikov") -> Array:
    """m(a) = sum y_it K_i(z_it - a) / sum K_i(z_it - a), where K_i(u) = K(u / b_i) / b_i^d.

    `z` is (N, T) or (N, T, d), `y` is (N, T), and `bandwidth` is one number or one per individual.
    An empty window gives NaN.
    """
    estimator, z = PanelMean(kernel=kernel), data.positions("z", z, axes=2)
    y, at = data.responses(y, z, "z"), data.points(at, z.shape[2])
    widths = data.bandwidths(bandwidth, len(z), "individual")
    return estimator.prepare(at, widths)(z, y) if len(at) else np.empty(0)
