"""FLPR's estimate of rho: the lag-one autocorrelation of the residuals of LPR at the design points."""

import math
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Array, readonly
from simstudy.compiled import vectorised
from simstudy.windows.direct import UNDERFLOW
from simstudy.windows.kernels import Kernel
from simstudy.windows.sliding import SlidingFit
from simstudy.windows.smoother import Smoother
from simstudy.windows.windows import Windows

_BLOCK = 2**15  # the fewest design points that share a smoother


@vectorised
def _autocorrelation(residuals: Array) -> float:
    """sum e_t e_(t+1) / sum e_t^2, over the residuals that are not NaN; NaN if they all are."""
    last = residuals[-1]
    found = 0 if math.isnan(last) else 1
    total = 0.0 if math.isnan(last) else last * last
    cross = 0.0
    for t in range(len(residuals) - 1):
        square = residuals[t] * residuals[t]
        product = residuals[t] * residuals[t + 1]
        found += not math.isnan(square)
        total += 0.0 if math.isnan(square) else square
        cross += 0.0 if math.isnan(product) else product
    if not found:
        return math.nan
    return cross / total if total else 0.0


class _Stretch(NamedTuple):
    """Some design points, the data within their reach, and their solved local problems."""

    points: Array | slice
    data: slice
    smoother: Smoother
    coefficients: Array


class Pilot:
    """LPR at every point of a sorted design, in O(n). The local problems are solved once, for any y."""

    def __init__(self, x: Array, bandwidth: float, degree: int, kernel: Kernel) -> None:
        self.x = readonly(x)
        self._sliding = None
        by_cells: list[Array | slice] = []
        if kernel.gaussian:  # it is no polynomial, so its sums cannot slide
            share = min(1, kernel.reach * bandwidth / max(x[-1] - x[0], bandwidth))
            block = max(_BLOCK, int(len(x) * share))
            by_cells += [slice(start, start + block) for start in range(0, len(x), block)]
        else:
            self._sliding = SlidingFit(self.x, bandwidth, degree, kernel)
            if len(self._sliding.fragile):
                by_cells.append(self._sliding.fragile)
        self._stretches = [self._stretch(points, bandwidth, degree, kernel) for points in by_cells]

    def _stretch(self, points: Array | slice, bandwidth: float, degree: int, kernel: Kernel) -> _Stretch:
        at = self.x[points]
        reach = (UNDERFLOW if kernel.gaussian else 1.001) * bandwidth
        data = slice(self.x.searchsorted(at[0] - reach), self.x.searchsorted(at[-1] + reach, side="right"))
        smoother = Smoother(Windows(at, bandwidth, kernel), self.x[data], degree)
        return _Stretch(points, data, smoother, smoother.coefficients())

    def residuals(self, y: Array) -> Array:
        """y less its fit; NaN at a point whose window has too few others to determine one."""
        if y.shape != self.x.shape:
            raise ValueError(f"There are {len(self.x)} positions, but the responses have shape {y.shape}.")
        residuals = np.array(y, float)
        if self._sliding:
            self._sliding.subtract(readonly(y), residuals)
        for points, data, smoother, coefficients in self._stretches:
            residuals[points] -= smoother.apply(coefficients, y[data])
        return residuals

    def rho(self, y: Array) -> float:
        """The lag-one autocorrelation of the residuals that exist."""
        return _autocorrelation(self.residuals(y))
