"""The kernel density estimator."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators import data
from simstudy.estimators.base import Estimate, KernelEstimator
from simstudy.windows.scan import Scan
from simstudy.windows.windows import Windows


@dataclass(frozen=True, kw_only=True)
class KDE(KernelEstimator):
    models = ("density",)

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        windows = Windows(at, bandwidth, self.shape)
        volume = math.prod(windows.bandwidths.tolist())
        return lambda z, y: Scan(windows, z).design[:, 0] / (len(z) * volume)


def kernel_density(z: Any, at: Any, bandwidth: Any, kernel: str = "epanechnikov") -> Array:
    """f(a) = sum K((z_t - a) / h) / (n h^d), exactly, in O(n + m).

    `z` is (n,) or (n, d), and `at` is (m,) or (m, d). In d dimensions the kernel is a product, and
    `bandwidth` is one number or one per coordinate.
    """
    estimator, z = KDE(kernel=kernel), data.positions("z", z)
    at, widths = data.points(at, z.shape[1]), data.bandwidths(bandwidth, z.shape[1], "coordinate")
    return estimator.prepare(at, widths)(z, None) if len(at) else np.empty(0)
