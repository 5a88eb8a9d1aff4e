"""Sums of y K(u) u^j over kernel windows, with u = (x - at) / h: the core of every estimator."""

import math

import numpy as np

from simstudy.arrays import Array, readonly
from simstudy.estimators import loops
from simstudy.estimators.solve import hankel, smallest_pivots
from simstudy.estimators.windows import Windows

_ONES = readonly(np.empty(0))  # stands for y = 1 in the compiled loops
_MOST_MOMENTS = 6 * 10**7  # floats in one table of cell moments


class Scan:
    """The window sums of a local fit of `degree` to data at the positions x, in O(n + windows).

    `design` holds the sums of K(u) u^j for j <= 2 degree, and `response` those of y K(u) u^j for
    j <= degree. They come from cell moments, whose rounding error is relative to the number of points
    in the window. A window that gives its points little weight, or barely determines the fit, is
    `fragile` and is summed point by point instead.
    """

    def __init__(self, windows: Windows, x: Array, y: Array | None = None, degree: int = 0) -> None:
        self.windows, self.x = windows, readonly(x.reshape(len(x), -1).T)
        self.starts = self._run_starts()
        size, powers = len(windows.at), 0 if y is None else degree + 1
        response = _ONES if y is None else readonly(y)
        self._by_cells = self._cells_pay()
        if self._by_cells:
            plain, weighted = self._moments(response, 2 * degree + 1, powers)
            self.design, count = windows.combine(plain, 2 * degree + 1), windows.count(plain[:, 0])
            self._empty = (count == 0).nonzero()[0]
            self.fragile = self._fragile(count, degree)
        else:
            weighted, self.design = None, np.empty((size, 2 * degree + 1))
            self._empty, self.fragile = np.arange(0), np.arange(size)
        self._mend(self.design, _ONES)
        self.response = self._finish(weighted, response, powers)

    def weighted(self, y: Array, powers: int) -> Array:
        """The sums of y K(u) u^j for j < `powers`, for another y at the same positions."""
        y = readonly(y)
        return self._finish(self._moments(y, 0, powers)[1] if self._by_cells else None, y, powers)

    def _finish(self, moments: Array | None, y: Array, powers: int) -> Array:
        if moments is None or not powers:
            sums = np.empty((len(self.design), powers))
        else:
            sums = self.windows.combine(moments, powers)
        return self._mend(sums, y) if powers else sums

    def _run_starts(self) -> Array | None:
        """Where each cell's points begin, if x is sorted and the runs are long enough to vectorise."""
        x, edges = self.x[0], self.windows.axes[0].edges
        if len(self.x) > 1 or len(x) < 24 * len(edges) or (x[1:24] < x[:23]).any() or (x[1:] < x[:-1]).any():
            return None
        return x.searchsorted(edges)

    def _cells_pay(self) -> bool:
        """In d > 1, scattered evaluation points cut so many cells that direct sums can be cheaper."""
        windows, n = self.windows, self.x.shape[1]
        if len(self.x) == 1:
            return True
        per_point = windows.terms(1) ** len(self.x)
        table = math.prod(windows.shape) * per_point
        strip = 2 * windows.kernel.reach * windows.bandwidths[0]
        pairs = n * len(windows.at) * min(1, strip / max(np.ptp(windows.axes[0].at), strip))
        return table <= _MOST_MOMENTS and 5 * table + n * per_point / 2 < 5 * pairs

    def _moments(self, y: Array, plain_powers: int, powers: int) -> tuple[Array, Array]:
        windows = self.windows
        counts = windows.terms(plain_powers), windows.terms(powers)
        plain, weighted = (np.zeros((math.prod(windows.shape), terms ** len(self.x))) for terms in counts)
        if self.starts is None:
            axes = tuple(axis.locator for axis in windows.axes)
            loops.scatter(
                self.x, y, axes, plain.ravel(), weighted.ravel(), (0,) * counts[0], (0,) * counts[1]
            )
        else:
            axis = windows.axes[0]
            for values, out in ((_ONES, plain), (y, weighted)):
                if out.size:
                    loops.sum_runs(self.x[0], values, self.starts, axis.centres, axis.inverse, out)
        return plain, weighted

    def _fragile(self, count: Array, degree: int) -> Array:
        pivots = smallest_pivots(hankel(self.design, degree + 1)) if degree else np.abs(self.design[:, 0])
        if self.windows.kernel.gaussian:  # points out of reach matter too, once the weight is that small
            return (pivots < 1e-4 * 0.25**degree * count + 1e-9 * self.x.shape[1]).nonzero()[0]
        return (pivots < 1e-3 * 0.05**degree * 0.25 ** (len(self.x) - 1) * count).nonzero()[0]

    def _mend(self, sums: Array, y: Array) -> Array:
        """Clear the empty windows' rounding error, and sum the fragile ones directly."""
        if len(self._empty):
            sums[self._empty] = 0
        if len(self.fragile):
            windows, kernel = self.windows, self.windows.kernel
            which = self.fragile[windows.at[self.fragile, 0].argsort()]
            out = np.zeros((len(which), sums.shape[1]))
            shape = (np.array(kernel.factor), kernel.taper, kernel.gaussian)
            loops.direct_sums(self.x, y, windows.at[which], windows.bandwidths, *shape, out)
            sums[which] = out
        return sums
