"""Kernel windows around evaluation points, and the cells into which their edges cut each axis.

Within a cell the kernel is one polynomial, so a few moments per cell give every window's sum exactly.
"""

import numpy as np

from simstudy.arrays import Array, readonly
from simstudy.estimators import cells, combine
from simstudy.estimators.kernels import Kernel


class Axis:
    """The cells of one axis, for windows around the increasing points `at`."""

    def __init__(self, at: Array, bandwidth: float, kernel: Kernel) -> None:
        self.at, self.inverse, self.kernel = at, 1 / bandwidth, kernel
        self._locator: tuple = ()
        if kernel.gaussian:  # cells half a bandwidth wide, wherever a window reaches
            steps = np.unique(np.floor((at - at[0]) * 2 / bandwidth))
            around = np.arange(-2 * kernel.reach - 1, 2 * kernel.reach + 3)
            self.edges = np.unique(at[0] + np.unique(steps[:, None] + around) * bandwidth / 2)
            self.bounds = self.edges.searchsorted(
                cells.window_ends(at, kernel.reach * bandwidth, True), side="right"
            )
            self.centres = cells.cell_centres(self.edges)
        else:
            self.edges, self.bounds, self.centres = cells.cut(at, bandwidth, kernel.continuous, kernel.split)

    def locator(self) -> tuple:
        """What `moments.scatter` needs to find a point's cell in O(1)."""
        self._locator = self._locator or (*cells.bucket_table(self.edges), self.centres, self.inverse)
        return self._locator

    def combine(self, moments: Array, powers: int) -> Array:
        """Window sums (rest, points, powers) from cell moments (rest, cells, terms)."""
        out, kernel = np.empty((len(moments), len(self.at), powers)), self.kernel
        layout = (np.ascontiguousarray(moments), self.centres, self.at, self.bounds, self.inverse)
        if kernel.gaussian:
            combine.gaussian_windows(*layout, out)
        else:
            combine.polynomial_windows(*layout, kernel.right, kernel.left, out, (0,) * moments.shape[2])
        return out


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
            self.axes.append(Axis(readonly(points), width, kernel))
        self.shape = tuple([len(axis.centres) for axis in self.axes])
        self.lattice = tuple([len(axis.at) for axis in self.axes])

    def pick(self, values: Array) -> Array:
        return values[tuple(self._places)] if self._places else values

    def terms(self, powers: int) -> int:
        """Moments per cell and axis that the sums of K(u) u^j need, for j < `powers`."""
        return powers and powers - 1 + (
            combine.GAUSSIAN_TERMS if self.kernel.gaussian else len(self.kernel.right)
        )

    def combine(self, moments: Array, powers: int) -> Array:
        """Window sums (points, powers) from cell moments (cells, terms^d). Powers beyond 1 need d = 1."""
        if len(self.axes) == 1:
            return self.pick(self.axes[0].combine(moments[None], powers)[0])
        terms, sums = self.terms(1), moments.reshape(self.shape + (self.terms(1),) * len(self.axes))
        for done, axis in enumerate(self.axes):  # the leading axis of cells becomes a trailing one of points
            sums = np.moveaxis(sums, (0, len(self.axes) - done), (-2, -1))
            sums = axis.combine(sums.reshape(-1, len(axis.centres), terms), 1).reshape(*sums.shape[:-2], -1)
        return self.pick(sums)[:, None]

    def count(self, counts: Array) -> Array:
        """Points per window from points per cell."""
        for axis in self.axes:
            counts = cells.window_counts(counts.reshape(len(axis.centres), -1), axis.bounds)
        return self.pick(counts.reshape(self.lattice))
