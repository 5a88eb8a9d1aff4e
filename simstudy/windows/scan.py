"""Sums of y K(u) u^j over kernel windows, with u = (x - at) / h: the core of every estimator."""

import math
from enum import IntEnum

import numpy as np

from simstudy.arrays import Array, readonly
from simstudy.compiled import strict
from simstudy.windows import cells, direct, moments
from simstudy.windows.kernels import Kernel
from simstudy.windows.solve import smallest_pivots
from simstudy.windows.windows import Windows

_ONES = readonly(np.empty((1, 0)))  # stands for y = 1 in the compiled loops
_NONE = np.empty(0, np.int64)
_LARGEST_TABLE = 6 * 10**7  # floats
_SHORTEST_RUN = 24  # sorted points per cell from which vector instructions beat scattering


class Route(IntEnum):
    """The ways to take the sums."""

    CELLS = 0  # from the cells' moments
    LATTICE = 1  # each observation adds to the lattice of evaluation points
    POINTS = 2  # pair by pair


@strict
def _sort_out(pivots: Array, counts: Array, share: float, floor: float, found: Array) -> tuple[int, int]:
    """List in found[0] the empty windows, and in found[1] those whose pivot is below share × count + floor."""
    empty = weak = 0
    for i in range(len(counts)):
        if counts[i] == 0:
            found[0, empty] = i
            empty += 1
        if abs(pivots[i]) < share * counts[i] + floor:
            found[1, weak] = i
            weak += 1
    return empty, weak


def weak_windows(
    design: Array, counts: Array, kernel: Kernel, degree: int, n: float, dimension: int = 1
) -> tuple[Array, Array]:
    """The windows that are empty, and those that are fragile, given their sums of K(u) u^j and their points.

    Sums from moments have a rounding error relative to the count. A window is fragile if its smallest
    pivot is so far below that of evenly spread points that the error could pass 1e-9 of the estimate.
    """
    if kernel.gaussian:
        share = 1e-4 * 0.25**degree
        floor = 1e-9 * n  # points out of reach matter too, once the weight is that small
    else:
        share = 1e-3 * 0.05**degree * 0.25 ** (dimension - 1)
        floor = 0.0
    found = np.empty((2, len(counts)), np.int64)
    empty, weak = _sort_out(smallest_pivots(design), counts, share, floor, found)
    return found[0, :empty], found[1, :weak]


class Scan:
    """The window sums of a local fit of `degree` to data at the positions x, in O(n + windows).

    They come from cell moments, whose rounding error is relative to the number of points in the window.
    A window that gives its points little weight, or barely determines the fit, is summed point by point.

    Args:
        windows: Where the sums are taken.
        x: The positions, (n,) or (n, d); or, if `stacked`, those of several samples along a first axis.
        y: Their responses, if there are any.
        degree: Of the local polynomial; above 0 only in one dimension.
        stacked: Whether there are several samples. Their windows then follow one another in every result.

    Attributes:
        design: [i, j] is the sum of K(u) u^j over window i, for j <= 2 degree.
        response: [i, j] is the sum of y K(u) u^j, for j <= degree.
        fragile: The windows that are summed point by point.
    """

    response: Array

    def __init__(
        self, windows: Windows, x: Array, y: Array | None = None, degree: int = 0, stacked: bool = False
    ) -> None:
        self.windows = windows
        samples = len(x) if stacked else 1
        self._x = readonly(x.reshape(samples, -1, len(windows.axes)).transpose(0, 2, 1))
        self._route = self._cheapest_route()
        self._starts = self._run_starts()
        self._empty = self.fragile = _NONE

        if self._route is not Route.CELLS:
            self.design = self._without_cells(_ONES, 2 * degree + 1)
            if y is not None:
                self.response = self.weighted(y, degree + 1)
            return

        powers = 0 if y is None else degree + 1
        responses = _ONES if y is None else self._rows(y)
        plain, weighted = self._moments(responses, 2 * degree + 1, powers)
        self.design = windows.combine(plain, 2 * degree + 1)
        _, dimension, n = self._x.shape
        counts = windows.count(plain)
        self._empty, self.fragile = weak_windows(self.design, counts, windows.kernel, degree, n, dimension)
        self._mend(self.design, _ONES)
        if powers:
            self.response = self._mend(windows.combine(weighted, powers), responses)

    @property
    def x(self) -> Array:
        """The first sample's positions, (d, n)."""
        return self._x[0]

    def weighted(self, y: Array, powers: int) -> Array:
        """The sums of y K(u) u^j for j < `powers`, for another y at the same positions, or for a stack of them."""
        responses = self._rows(y)
        if self._route is not Route.CELLS:
            return self._without_cells(responses, powers)
        _, weighted = self._moments(responses, 0, powers)
        return self._mend(self.windows.combine(weighted, powers), responses)

    def _rows(self, y: Array) -> Array:
        """The responses, a sample a row. The compiled loops check no bounds, so their number is checked here."""
        samples, _, n = self._x.shape
        if y.shape[-1] != n or (samples > 1 and y.size != samples * n):
            raise ValueError(f"There are {n} positions, but the responses have shape {y.shape}.")
        return readonly(y.reshape(-1, n))

    def _cheapest_route(self) -> Route:
        """The quickest way to the sums. In d > 1, small samples and scattered points are cheaper without cells.

        The costs are rough nanoseconds.
        """
        windows = self.windows
        _, dimension, n = self._x.shape
        if dimension == 1:
            return Route.CELLS if windows.resolved else Route.POINTS

        touched = windows.touched
        costs = {Route.POINTS: n * (1 + 5 * len(windows.at) * touched[0] / windows.lattice[0])}
        lattice = math.prod(windows.lattice)
        if lattice <= _LARGEST_TABLE:
            costs[Route.LATTICE] = lattice + n * (10 * dimension + 8 * sum(touched) + math.prod(touched))
        per_cell = windows.terms(1) ** dimension
        table = math.prod(windows.shape) * per_cell
        side = max(windows.shape) * windows.terms(1)
        if windows.resolved and max(table, side**2) <= _LARGEST_TABLE:
            combining = table * (2 + max(windows.lattice) / 16) + 4 * side**2
            costs[Route.CELLS] = combining + n * (4 * dimension + per_cell / 2)
        return min(costs, key=costs.__getitem__)

    def _run_starts(self) -> Array | None:
        """The index of each cell's first point, if one sample is sorted and the runs are long enough to vectorise."""
        edges = self.windows.axes[0].edges
        samples, dimension, n = self._x.shape
        if samples > 1 or dimension > 1 or n < _SHORTEST_RUN * len(edges):
            return None
        if not cells.increasing(self._x[0, 0], False):
            return None
        return self._x[0, 0].searchsorted(edges)

    def _width(self, powers: int) -> int:
        """Moments per cell and axis. On a line, four are summed faster than three."""
        terms = self.windows.terms(powers)
        if terms % 4 == 3 and len(self.windows.axes) == 1:
            return terms + 1
        return terms

    def _moments(self, y: Array, plain_powers: int, powers: int) -> tuple[Array, Array]:
        """The cells' moments (samples, cells, terms^d) of ones and of y, as the sums of so many powers need them."""
        windows = self.windows
        dimension = len(windows.axes)
        samples = max(len(self._x), len(y))
        size = math.prod(windows.shape)
        plain_terms = (0,) * self._width(plain_powers)
        terms = (0,) * self._width(powers)
        plain = np.zeros((samples, size, len(plain_terms) ** dimension))
        weighted = np.zeros((samples, size, len(terms) ** dimension))

        if dimension == 1 and self._starts is None:
            tables = plain.reshape(samples, -1), weighted.reshape(samples, -1)
            moments.scatter(self._x[:, 0], y, windows.axes[0].locator(), *tables, plain_terms, terms)
            return plain, weighted
        for sample in range(samples):
            if plain_powers:
                self._add_moments(sample, _ONES[0], plain[sample], plain_terms)
            if powers:
                self._add_moments(sample, y[sample], weighted[sample], terms)
        return plain, weighted

    def _add_moments(self, sample: int, y: Array, table: Array, terms: tuple[int, ...]) -> None:
        """Fill one table of one sample, which is sorted or else has several dimensions."""
        x = self._x[sample % len(self._x)]
        axes = self.windows.axes
        if self._starts is None:
            moments.scatter_products(x, y, tuple([axis.locator() for axis in axes]), table.ravel(), terms)
        else:
            moments.sum_runs(x[0], y, self._starts, axes[0].centres, axes[0].inverse, table)

    def _mend(self, sums: Array, y: Array) -> Array:
        """Clear the empty windows' rounding error, and sum the fragile ones directly."""
        if len(self._empty):
            sums.reshape(-1, len(self._x) * len(self.windows.at), sums.shape[1])[:, self._empty] = 0
        if not len(self.fragile):
            return sums
        by_sample = sums.reshape(-1, len(self.windows.at), sums.shape[1])
        if len(self._x) == 1:
            fragile = dict.fromkeys(range(len(by_sample)), self.fragile)
        else:
            owners, points = np.divmod(self.fragile, len(self.windows.at))
            fragile = {owner: points[owners == owner] for owner in set(owners.tolist())}
        for sample, points in fragile.items():
            by_sample[sample, points] = self._at_points(sample, y, self.windows.at[points], sums.shape[1])
        return sums

    def _at_points(self, sample: int, y: Array, at: Array, powers: int) -> Array:
        windows = self.windows
        x = self._x[sample % len(self._x)]
        return direct.at_points(x, y[sample % len(y)], at, windows.bandwidths, windows.kernel.parameters, powers)

    def _without_cells(self, y: Array, powers: int) -> Array:
        windows = self.windows
        samples = range(max(len(self._x), len(y)))
        if self._route is Route.POINTS:
            return np.concatenate([self._at_points(sample, y, windows.at, powers) for sample in samples])
        axes = [axis.at for axis in windows.axes]
        touched = math.ceil(math.prod(windows.touched[:-1]))
        shared = (axes, windows.bandwidths, windows.kernel.parameters, touched)
        sums = [direct.on_lattice(self._x[sample % len(self._x)], y[sample % len(y)], *shared) for sample in samples]
        return windows.pick(np.array(sums)).reshape(-1, 1)
