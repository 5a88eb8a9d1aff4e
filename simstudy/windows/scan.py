"""Sums of y K(u) u^j over kernel windows, with u = (x - at) / h: the core of every estimator."""

import math

import numpy as np

from simstudy.arrays import Array, readonly
from simstudy.windows import cells, direct, moments
from simstudy.windows.solve import hankel, smallest_pivots
from simstudy.windows.windows import Windows

_ONES = readonly(np.empty(0))  # stands for y = 1 in the compiled loops
_LARGEST_TABLE = 6 * 10**7  # floats
_CELLS, _LATTICE, _POINTS = range(3)


class Scan:
    """The window sums of a local fit of `degree` to data at the positions x, in O(n + windows).

    `design` holds the sums of K(u) u^j for j <= 2 degree, and `response` those of y K(u) u^j for
    j <= degree. They come from cell moments, whose rounding error is relative to the number of points
    in the window. A window that gives its points little weight, or barely determines the fit, is
    `fragile` and is summed point by point instead.
    """

    response: Array

    def __init__(self, windows: Windows, x: Array, y: Array | None = None, degree: int = 0) -> None:
        self.windows, self.x = windows, readonly(x.reshape(len(x), -1).T)
        self._route = _CELLS if len(self.x) == 1 else self._cheapest_route()
        self._starts = self._run_starts()
        if self._route != _CELLS:
            self.design = self.weighted(_ONES, 1)
            self.response = self.design if y is None else self.weighted(y, 1)
            return
        y, powers = (_ONES, 0) if y is None else (readonly(y), degree + 1)
        plain, weighted = self._moments(y, 2 * degree + 1, powers)
        self.design = windows.combine(plain, 2 * degree + 1)
        pivots = smallest_pivots(hankel(self.design, degree + 1)) if degree else self.design.ravel()
        if windows.kernel.gaussian:  # points out of reach matter too, once the weight is that small
            limits = 1e-4 * 0.25**degree, 1e-9 * len(x)
        else:
            limits = 1e-3 * 0.05**degree * 0.25 ** (len(self.x) - 1), 0.0
        self._empty, self.fragile = cells.weak_windows(pivots, windows.count(plain[:, 0]), *limits)
        self._mend(self.design, _ONES)
        if powers:
            self.response = self._mend(windows.combine(weighted, powers), y)

    def weighted(self, y: Array, powers: int) -> Array:
        """The sums of y K(u) u^j for j < `powers`, for another y at the same positions."""
        windows, y = self.windows, readonly(y)
        if self._route == _CELLS:
            return self._mend(windows.combine(self._moments(y, 0, powers)[1], powers), y)
        if self._route == _POINTS:
            return self._direct(np.empty((len(windows.at), 1)), y, np.arange(len(windows.at)))
        out, axes = np.zeros(windows.lattice), tuple(axis.at for axis in windows.axes)
        direct.on_lattice(self.x, y, axes, windows.bandwidths, windows.kernel.parameters, out.ravel())
        return windows.pick(out)[:, None]

    def _cheapest_route(self) -> int:
        """In d > 1, small samples and scattered evaluation points are cheaper without cells.

        The costs are rough nanoseconds.
        """
        windows, (dimension, n) = self.windows, self.x.shape
        reach = 2 * windows.bandwidths * (direct.UNDERFLOW if windows.kernel.gaussian else 1)
        shares = [width / max(axis.at[-1] - axis.at[0], width) for axis, width in zip(windows.axes, reach.tolist())]
        per_cell, lattice = windows.terms(1) ** dimension, math.prod(windows.lattice)
        table = math.prod(windows.shape) * per_cell
        touched = [size * share for size, share in zip(windows.lattice, shares)]
        side = max(windows.shape) * windows.terms(1)
        table_cost = table * (2 + max(windows.lattice) / 16) + 4 * side**2
        costs = [
            table_cost + n * (4 * dimension + per_cell / 2) if max(table, side**2) <= _LARGEST_TABLE else math.inf,
            lattice + n * (10 * dimension + 8 * sum(touched) + math.prod(touched))
            if lattice <= _LARGEST_TABLE
            else math.inf,
            n * (1 + 5 * len(windows.at) * shares[0]),
        ]
        return costs.index(min(costs))

    def _run_starts(self) -> Array | None:
        """Where each cell's points begin, if x is sorted and the runs are long enough to vectorise."""
        edges = self.windows.axes[0].edges
        if len(self.x) > 1 or self.x.size < 24 * len(edges) or not cells.increasing(self.x[0], False):
            return None
        return self.x[0].searchsorted(edges)

    def _moments(self, y: Array, plain_powers: int, powers: int) -> tuple[Array, Array]:
        windows, dimension = self.windows, len(self.x)
        size = math.prod(windows.shape)
        plain_terms = windows.terms(plain_powers)
        terms = windows.terms(powers)
        plain, weighted = np.zeros((size, plain_terms**dimension)), np.zeros((size, terms**dimension))
        if self._starts is None:
            axes = tuple([axis.locator() for axis in windows.axes])
            moments.scatter(self.x, y, axes, plain.ravel(), weighted.ravel(), (0,) * plain_terms, (0,) * terms)
        else:
            axis = windows.axes[0]
            for values, out in ((_ONES, plain), (y, weighted)):
                if out.size:
                    moments.sum_runs(self.x[0], values, self._starts, axis.centres, axis.inverse, out)
        return plain, weighted

    def _mend(self, sums: Array, y: Array) -> Array:
        """Clear the empty windows' rounding error, and sum the fragile ones directly."""
        if len(self._empty):
            sums[self._empty] = 0
        return self._direct(sums, y, self.fragile) if len(self.fragile) else sums

    def _direct(self, sums: Array, y: Array, which: Array) -> Array:
        windows = self.windows
        which = which[windows.at[which, 0].argsort()]
        out = np.zeros((len(which), sums.shape[1]))
        direct.at_points(self.x, y, windows.at[which], windows.bandwidths, windows.kernel.parameters, out)
        sums[which] = out
        return sums
