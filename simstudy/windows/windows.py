"""Kernel windows around evaluation points, and the cells into which their edges cut each axis.

Within a cell the kernel is one polynomial, so a few moments per cell give every window's sum exactly.
"""

import math
from functools import cached_property

import numpy as np

from simstudy.arrays import Array, readonly
from simstudy.windows import cells, combine, gaussian
from simstudy.windows.direct import UNDERFLOW
from simstudy.windows.kernels import Kernel

_FLOATS_PER_BANDWIDTH = 1000  # with fewer distinct floats than this, Gaussian cells cannot be of one width
_SLAB = 2**17  # moments of a table in several dimensions that are combined at once, so that they stay in the cache


class Axis:
    """The cells of one axis, for windows around the increasing points `at`.

    Attributes:
        edges: Cell c is [edges[c-1], edges[c]).
        bounds: Window i covers cells bounds[0, i] up to bounds[2, i]. A split kernel changes at bounds[1, i].
        centres: The point about which each cell's moments are taken.
    """

    def __init__(self, at: Array, bandwidth: float, kernel: Kernel, sliver: float = 0.0) -> None:
        self.at = at
        self.inverse = 1 / bandwidth
        self.kernel = kernel
        self.edges, self.bounds, self.centres = self._cut(bandwidth, sliver)
        self._locator: tuple = ()

    def _cut(self, bandwidth: float, sliver: float) -> tuple[Array, Array, Array]:
        return cells.cut(self.at, bandwidth, self.kernel.continuous, self.kernel.split, sliver)

    def locator(self) -> tuple:
        """What `moments.scatter` needs to find a point's cell in O(1)."""
        if not self._locator:
            self._locator = (*cells.bucket_table(self.edges), self.centres, self.inverse)
        return self._locator

    def combine(self, moments: Array, powers: int) -> Array:
        """Window sums (rest, points, powers) from cell moments (rest, cells, terms)."""
        return combine.polynomial_windows(
            moments, self.centres, self.at, self.bounds, self.inverse, self.kernel, powers
        )


class GaussianAxis(Axis):
    """Cells are half a bandwidth wide, wherever a window reaches."""

    def _cut(self, bandwidth: float, sliver: float) -> tuple[Array, Array, Array]:
        edges, bounds, centres, self._boxes = gaussian.cut(self.at, bandwidth)
        self._drifted = gaussian.has_drift(self.at, bandwidth)
        return edges, bounds, centres

    def combine(self, moments: Array, powers: int) -> Array:
        return gaussian.gaussian_windows(moments, self._boxes, self._drifted, powers)


class Windows:
    """Product-kernel windows around the rows of `at`, which may come in any order.

    Sums are formed on the lattice of each axis's distinct coordinates, and `pick` takes the rows' own.

    Args:
        at: The evaluation points, (m,) or (m, d).
        bandwidth: One number, or one per coordinate.
        kernel: The kernel of each coordinate.
        sliver: Edges that are closer than this are merged.

    Attributes:
        shape: The number of cells on each axis.
        lattice: The number of distinct coordinates on each axis.
        resolved: False if floats are too coarse for the cells, so that sums must be taken point by point.
    """

    def __init__(self, at: Array, bandwidth: float | Array, kernel: Kernel, sliver: float = 0.0) -> None:
        self.at = at.reshape(len(at), -1)
        self.kernel = kernel
        self.bandwidths = np.zeros(self.at.shape[1]) + bandwidth
        self.resolved = True
        self.axes: list[Axis] = []
        self._places: Array | None = None  # of each row of `at` in the flattened lattice, unless they are in its order
        for index, width in enumerate(self.bandwidths.tolist()):
            points = self._distinct(index)
            if not kernel.gaussian:
                self.axes.append(Axis(points, width, kernel, sliver))
            elif math.ulp(cells.extent(points)) * _FLOATS_PER_BANDWIDTH < width:
                self.axes.append(GaussianAxis(points, width, kernel))
            else:
                self.axes.append(Axis(points, width, kernel))  # only its points are used
                self.resolved = False
        self.shape = tuple([len(axis.centres) for axis in self.axes])
        self.lattice = tuple([len(axis.at) for axis in self.axes])

    def _distinct(self, index: int) -> Array:
        """One coordinate's distinct values, in order. It notes where each row's own value is among them."""
        points = readonly(self.at[:, index])
        if self.at.shape[1] == 1 and cells.increasing(points, True):
            return points
        points, places = cells.distinct(points)
        if self._places is not None:
            places += self._places * len(points)
        self._places = places
        return points

    def pick(self, values: Array) -> Array:
        """Values (samples, points, ...) from values (samples, flattened lattice, ...)."""
        if self._places is None:
            return values
        return values.take(self._places, 1)

    @cached_property
    def touched(self) -> list[float]:
        """About how many of each axis's evaluation points an observation reaches."""
        reach = UNDERFLOW if self.kernel.gaussian else 1
        touched = []
        for axis in self.axes:
            width = 2 * reach / axis.inverse
            touched.append(len(axis.at) * width / max(axis.at.item(-1) - axis.at.item(0), width))
        return touched

    def terms(self, powers: int) -> int:
        """Moments per cell and axis that the sums of K(u) u^j need, for j < `powers`."""
        if not powers:
            return 0
        if not self.kernel.gaussian:
            return powers - 1 + len(self.kernel.right)
        terms = powers - 1 + gaussian.CELL_TERMS
        if len(self.axes) > 1:
            return terms
        return terms + -terms % 4  # four are summed at the cost of one

    def combine(self, moments: Array, powers: int) -> Array:
        """Window sums (samples × points, powers) from cell moments (samples, cells, terms^d).

        Powers beyond 1 need d = 1.
        """
        if len(self.axes) == 1:
            return self.pick(self.axes[0].combine(moments, powers)).reshape(-1, powers)
        return self.pick(np.array([self._on_lattice(table) for table in moments])).reshape(-1, 1)

    def _on_lattice(self, moments: Array) -> Array:
        """One sample's sums in d > 1. Axis by axis, cells and terms give way to points; the first axis comes last."""
        dimension = len(self.axes)
        first, *others = self._matrices
        table = moments.reshape(self.shape + (self.terms(1),) * dimension)
        thickness = max(1, _SLAB // table[0].size)
        slabs = []
        for start in range(0, len(table), thickness):
            slab = table[start : start + thickness]
            for done, matrix in enumerate(others):
                slab = np.tensordot(slab, matrix, ((1, dimension - done + 1), (0, 1)))
            slabs.append(slab)
        sums = first.reshape(-1, self.lattice[0]).T @ np.concatenate(slabs).reshape(first[..., 0].size, -1)
        return sums.ravel()

    @cached_property
    def _matrices(self) -> list[Array]:
        """For each axis, what each cell's each moment adds to each window: (cells, terms, points)."""
        matrices = []
        for axis in self.axes:
            shape = (len(axis.centres), self.terms(1))
            units = np.eye(math.prod(shape)).reshape(-1, *shape)
            matrices.append(axis.combine(units, 1).reshape(*shape, -1))
        return matrices

    def count(self, moments: Array) -> Array:
        """Points per window (samples × points), from cell moments (samples, cells, terms^d) of y = 1."""
        if len(self.axes) == 1:
            return self.pick(cells.window_counts(moments, self.axes[0].bounds)).ravel()
        counts = moments
        for axis in reversed(self.axes):  # the last axis's cells give way to its points, which move to the front
            counts = cells.window_counts(counts.reshape(-1, len(axis.centres), counts.shape[-1]), axis.bounds)
            counts = np.ascontiguousarray(counts.T)[..., None]
        return self.pick(counts.reshape(-1, len(moments)).T).ravel()
