"""Kernel windows around evaluation points, and the cells into which their edges cut each axis.

Within a cell the kernel is one polynomial, so a few moments per cell give every window's sum exactly.
"""

import math
from functools import cached_property

import numpy as np

from simstudy.arrays import Array, readonly
from simstudy.estimators import loops
from simstudy.estimators.kernels import Kernel

_SLIVER = 1e-13  # edges closer than this many bandwidths are one, if the kernel is continuous
_SIDES = np.array([[-1.0], [0.0], [1.0]])


def window_ends(at: Array, bandwidth: float, kernel: Kernel) -> Array:
    """Three rows: each window's first position, its middle, and the first position past it.

    The ends fall where the dense formula's rounding puts them, wherever that can matter.
    """
    ends = at + _SIDES * (kernel.reach * bandwidth)
    if not kernel.continuous:
        ends[::2] = (
            loops.thresholds(at, -bandwidth),
            loops.thresholds(at, math.nextafter(bandwidth, math.inf)),
        )
    elif not kernel.gaussian and max(-at[0], at[-1]) * 2e-16 > _SLIVER * bandwidth:
        ends[::2] = loops.thresholds(at, math.nextafter(-bandwidth, 0)), loops.thresholds(at, bandwidth)
    return ends


class Axis:
    """The cells of one axis, for windows around the increasing points `at`."""

    def __init__(self, at: Array, bandwidth: float, kernel: Kernel) -> None:
        self.at, self.inverse, self.kernel = readonly(at), 1 / bandwidth, kernel
        ends = window_ends(self.at, bandwidth, kernel)
        if kernel.gaussian:  # cells half a bandwidth wide, wherever a window reaches
            steps = np.unique(np.floor((at - at[0]) * 2 / bandwidth))
            around = np.arange(-2 * kernel.reach - 1, 2 * kernel.reach + 3)
            self.edges = np.unique(at[0] + np.unique(steps[:, None] + around) * bandwidth / 2)
            self.bounds = self.edges.searchsorted(ends, side="right")
        else:
            self.edges, self.bounds = loops.merge_ends(
                ends, kernel.split, _SLIVER * bandwidth * kernel.continuous
            )
        self.centres = loops.cell_centres(self.edges)

    @cached_property
    def locator(self) -> tuple:
        """What `loops.scatter` needs to find a point's cell in O(1)."""
        return *loops.bucket_table(self.edges), self.centres, self.inverse

    def combine(self, moments: Array, powers: int) -> Array:
        """Window sums (rest, points, powers) from cell moments (rest, cells, terms)."""
        out, kernel = np.empty((len(moments), len(self.at), powers)), self.kernel
        layout = (np.ascontiguousarray(moments), self.centres, self.at, self.bounds, self.inverse)
        if kernel.gaussian:
            loops.gaussian_windows(*layout, out)
        else:
            loops.polynomial_windows(*layout, kernel.right, kernel.left, out, (0,) * moments.shape[2])
        return out


class Windows:
    """Product-kernel windows around the rows of `at`, which may come in any order."""

    def __init__(self, at: Array, bandwidth: float | Array, kernel: Kernel) -> None:
        self.at = at.reshape(len(at), -1)
        self.kernel, self.bandwidths = kernel, np.zeros(self.at.shape[1]) + bandwidth
        self.axes: list[Axis] = []
        places: list[Array | slice] = []
        for column, width in zip(self.at.T, self.bandwidths.tolist()):
            if self.at.shape[1] == 1 and (column[1:] > column[:-1]).all():
                places.append(slice(None))
            else:
                column, inverse = np.unique(column, return_inverse=True)
                places.append(inverse)
            self.axes.append(Axis(column, float(width), kernel))
        self._places = tuple(places)
        self.shape = tuple(len(axis.centres) for axis in self.axes)

    def terms(self, powers: int) -> int:
        """Moments per cell and axis that the sums of K(u) u^j need, for j < `powers`."""
        return powers and powers - 1 + (
            loops.GAUSSIAN_TERMS if self.kernel.gaussian else len(self.kernel.right)
        )

    def combine(self, moments: Array, powers: int) -> Array:
        """Window sums (points, powers) from cell moments (cells, terms^d). Powers beyond 1 need d = 1."""
        if len(self.axes) == 1:
            return self.axes[0].combine(moments[None], powers)[0][self._places]
        terms, sums = self.terms(1), moments.reshape(self.shape + (self.terms(1),) * len(self.axes))
        for done, axis in enumerate(self.axes):  # the leading axis of cells becomes a trailing one of points
            sums = np.moveaxis(sums, (0, len(self.axes) - done), (-2, -1))
            sums = axis.combine(sums.reshape(-1, len(axis.centres), terms), 1).reshape(*sums.shape[:-2], -1)
        return sums[self._places][:, None]

    def count(self, counts: Array) -> Array:
        """Points per window from points per cell."""
        for axis in self.axes:
            counts = loops.window_counts(counts.reshape(len(axis.centres), -1), axis.bounds)
        return counts.reshape([len(axis.at) for axis in self.axes])[self._places]
