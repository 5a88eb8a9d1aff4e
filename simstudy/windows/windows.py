"""Kernel windows around evaluation points, and the cells into which their edges cut each axis.

Within a cell the kernel is one polynomial, so a few moments per cell give every window's sum exactly.
"""

import math
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from simstudy.arrays import Array, readonly
from simstudy.windows import cells, combine
from simstudy.windows.kernels import Kernel

_NODES = 16  # Chebyshev nodes per bandwidth, which carry Gaussian sums to rounding error
_TO_SERIES = np.linalg.inv(chebvander(chebpts1(_NODES), _NODES - 1))


class Axis:
    """The cells of one axis, for windows around the increasing points `at`."""

    def __init__(self, at: Array, bandwidth: float, kernel: Kernel) -> None:
        self.at, self.inverse, self.kernel = at, 1 / bandwidth, kernel
        self._locator: tuple = ()
        self.edges, self.bounds, self.centres = self._cut(bandwidth)

    def _cut(self, bandwidth: float) -> tuple[Array, Array, Array]:
        return cells.cut(self.at, bandwidth, self.kernel.continuous, self.kernel.split)

    def locator(self) -> tuple:
        """What `moments.scatter` needs to find a point's cell in O(1)."""
        self._locator = self._locator or (*cells.bucket_table(self.edges), self.centres, self.inverse)
        return self._locator

    def combine(self, moments: Array, powers: int) -> Array:
        """Window sums (rest, points, powers) from cell moments (rest, cells, terms)."""
        out = np.empty((len(moments), len(self.at), powers))
        kernel = self.kernel
        terms = (0,) * moments.shape[2]
        combine.polynomial_windows(
            moments, self.centres, self.at, self.bounds, self.inverse, kernel.right, kernel.left, out, terms
        )
        return out


class GaussianAxis(Axis):
    """Cells are half a bandwidth wide, wherever a window reaches.

    The sums are smooth in the evaluation point, so where points are dense they are interpolated.
    """

    def _cut(self, bandwidth: float) -> tuple[Array, Array, Array]:
        at, reach = self.at, self.kernel.reach
        pieces = np.floor((at - at[0]) / bandwidth)
        starts = np.flatnonzero(np.diff(pieces, prepend=-1))
        steps = np.unique(2 * pieces[starts, None] + np.arange(-2 * reach - 1, 2 * reach + 4))
        edges = np.unique(at[0] + steps * bandwidth / 2)

        def bounds(points: Array) -> Array:
            return edges.searchsorted(cells.window_ends(points, reach * bandwidth, True), side="right")

        own = bounds(at)
        self._evaluated, self._pieces = (at, own), None
        if len(at) > 1.2 * _NODES * len(starts) and max(-at[0], at[-1]) < 500 * bandwidth:  # else the nodes round
            middles = at[0] + (pieces[starts] + 0.5) * bandwidth
            nodes = readonly((middles[:, None] + chebpts1(_NODES) * bandwidth / 2).ravel())
            self._evaluated = (nodes, bounds(nodes))
            self._pieces = (np.append(starts, len(at)), middles)
        return edges, own, cells.cell_centres(edges)

    def combine(self, moments: Array, powers: int) -> Array:
        out = np.empty((len(moments), len(self._evaluated[0]), powers))
        combine.gaussian_windows(moments, self.centres, *self._evaluated, self.inverse, out)
        if self._pieces is None:
            return out
        series = _TO_SERIES @ out.reshape(len(out), -1, _NODES, powers)
        return combine.chebyshev_pieces(series, *self._pieces, self.at, self.inverse)


class Windows:
    """Product-kernel windows around the rows of `at`, which may come in any order.

    Sums are formed on the lattice of each axis's distinct coordinates, and `pick` takes the rows' own.
    """

    def __init__(self, at: Array, bandwidth: float | Array, kernel: Kernel) -> None:
        self.at, self.kernel = at.reshape(len(at), -1), kernel
        self.bandwidths = np.zeros(self.at.shape[1]) + bandwidth
        self.axes: list[Axis] = []
        self._places: list[Array] = []
        for index, width in enumerate(self.bandwidths.tolist()):
            points = readonly(self.at[:, index])
            if self.at.shape[1] > 1 or not cells.increasing(points, True):
                points, places = cells.ranks(np.sort(points), points)
                self._places.append(places)
            self.axes.append((GaussianAxis if kernel.gaussian else Axis)(readonly(points), width, kernel))
        self.shape = tuple([len(axis.centres) for axis in self.axes])
        self.lattice = tuple([len(axis.at) for axis in self.axes])

    def pick(self, values: Array) -> Array:
        return values[tuple(self._places)] if self._places else values

    def terms(self, powers: int) -> int:
        """Moments per cell and axis that the sums of K(u) u^j need, for j < `powers`."""
        if not self.kernel.gaussian:
            return powers and powers - 1 + len(self.kernel.right)
        terms = powers and powers - 1 + combine.GAUSSIAN_TERMS
        return terms + -terms % 4 if len(self.axes) == 1 else terms  # four are summed at the cost of one

    def combine(self, moments: Array, powers: int) -> Array:
        """Window sums (points, powers) from cell moments (cells, terms^d). Powers beyond 1 need d = 1."""
        if len(self.axes) == 1:
            return self.pick(self.axes[0].combine(moments[None], powers)[0])
        sums = moments.reshape(self.shape + (self.terms(1),) * len(self.axes))
        for done, matrix in enumerate(self._matrices):  # an axis's cells and terms give way to its points
            sums = np.tensordot(sums, matrix, ((0, len(self.axes) - done), (0, 1)))
        return self.pick(sums)[:, None]

    @cached_property
    def _matrices(self) -> list[Array]:
        """For each axis, what each cell's each moment adds to each window."""
        shapes = [(len(axis.centres), self.terms(1)) for axis in self.axes]
        units = (np.eye(math.prod(shape)).reshape(-1, *shape) for shape in shapes)
        return [axis.combine(unit, 1).reshape(*shape, -1) for axis, unit, shape in zip(self.axes, units, shapes)]

    def count(self, counts: Array) -> Array:
        """Points per window from points per cell."""
        for axis in self.axes:
            counts = cells.window_counts(counts.reshape(len(axis.centres), -1), axis.bounds)
        return self.pick(counts.reshape(self.lattice))
