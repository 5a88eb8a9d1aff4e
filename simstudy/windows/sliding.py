"""A local polynomial fit at every point of a sorted design, by sums that slide with the window.

The points fall into groups at most a bandwidth wide. Within a group, t is the distance from the group's middle
in bandwidths, and the sums of y t^k gain the points that enter the window and lose those that leave it.
Each point's fit is a fixed polynomial in t, summed with y over its window.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.compiled import Terms, fused, inlined, strict, vectorised
from simstudy.windows.cells import window_offsets
from simstudy.windows.combine import group_span, recentre
from simstudy.windows.intrinsics import registers
from simstudy.windows.kernels import Kernel
from simstudy.windows.scan import weak_windows
from simstudy.windows.solve import derivative_rows

Span = tuple[Any, Any]  # the first of some points, and the first after them

_BLOCK = 2**14  # points whose local problems are solved together, unless one group has more


@strict
def _group_starts(x: Array, width: float, starts: Array) -> int:
    """Note where each group starts, and where the last ends, and count these."""
    starts[0] = 0
    count = 1
    for i in range(len(x)):
        if x[i] - x[starts[count - 1]] >= width:
            starts[count] = i
            count += 1
    starts[count] = len(x)
    return count + 1


@strict
def _first_at(x: Array, offset: float, out: Array) -> None:
    """The index of the first point that is at least `offset` above each point."""
    other = 0
    for i in range(len(x)):
        while other < len(x) and x[np.uint64(other)] - x[i] < offset:
            other += 1
        out[i] = other


@inlined
def _middle(x: Array, groups: Array, group: int) -> float:
    first = x[groups[group]]
    return first + (x[groups[group + 1] - 1] - first) / 2


@inlined
def _add_powers(sums: Array, count: int, value: Any, t: Any) -> None:
    for k in range(count):
        sums[k] += value
        value *= t


@inlined
def _slide(
    sums: Array, count: int, x: Array, y: Array, middle: float, inverse: float, window: Span, goal: Span
) -> Span:
    """Move the sums of y t^k from one span of points to a later one. An empty y stands for ones.

    Usually one point enters and one leaves. A loop for each would be unrolled, and slower for it.
    """
    tail, head = window
    low, high = goal
    while True:
        if head < high:
            _add_powers(sums, count, y[head] if len(y) else 1.0, (x[head] - middle) * inverse)
            head += np.uint64(1)
        if tail < low:
            _add_powers(sums, count, -y[tail] if len(y) else -1.0, (x[tail] - middle) * inverse)
            tail += np.uint64(1)
        if head >= high and tail >= low:
            return tail, head


@fused
def _add_design_sums(
    x: Array, groups: Array, inverse: float, lows: Array, highs: Array, polynomial: tuple, out: Array, terms: Terms
) -> None:
    """Add to out[i - groups[0], j] the sum of polynomial(u) u^j over the points from lows[i] up to highs[i]."""
    count = len(terms)
    sums = registers(terms)
    work = registers(terms)
    ones = x[:0]
    for group in range(len(groups) - 1):
        middle = _middle(x, groups, group)
        for k in range(count):
            sums[k] = 0.0
        start = np.uint64(lows[groups[group]])
        window = (start, start)
        for i in range(np.uint64(groups[group]), np.uint64(groups[group + 1])):
            window = _slide(sums, count, x, ones, middle, inverse, window, (lows[i], highs[i]))
            for k in range(count):
                work[k] = sums[k]
            recentre(work, (middle - x[i]) * inverse, count)
            for j in range(count + 1 - len(polynomial)):
                for k in range(len(polynomial)):
                    out[i - np.uint64(groups[0]), j] += polynomial[k] * work[k + j]


@fused
def _expand(x: Array, groups: Array, inverse: float, rows: Array, polynomial: tuple, out: Array, terms: Terms) -> None:
    """out[i] = polynomial(u) sum(rows[i - groups[0], j] u^j), as a polynomial in t, by Horner's shift."""
    count = len(terms)
    work = registers(terms)
    for group in range(len(groups) - 1):
        middle = _middle(x, groups, group)
        for i in range(np.uint64(groups[group]), np.uint64(groups[group + 1])):
            for k in range(count):
                work[k] = 0.0
            for j in range(count + 1 - len(polynomial)):
                for k in range(len(polynomial)):
                    work[j + k] += rows[i - np.uint64(groups[0]), j] * polynomial[k]
            shift = (middle - x[i]) * inverse
            for j in range(count - 1):
                for k in range(count - 2, j - 1, -1):
                    work[k] += shift * work[k + 1]
            for k in range(count):
                out[i, k] = work[k]


@vectorised
def _subtract_fit(
    x: Array, y: Array, groups: Array, inverse: float, lows: Array, highs: Array, fits: Array, out: Array, terms: Terms
) -> None:
    """Subtract from out[i] the sum of y times the polynomial fits[i], over the points from lows[i] up to highs[i]."""
    count = len(terms)
    sums = registers(terms)
    for group in range(len(groups) - 1):
        middle = _middle(x, groups, group)
        for k in range(count):
            sums[k] = 0.0
        window = (np.uint64(lows[groups[group]]), np.uint64(highs[groups[group]]))
        for j in range(window[0], window[1]):  # the first window holds most of the work, and here it vectorises
            value = y[j]
            for k in range(count):
                sums[k] += value
                value *= (x[j] - middle) * inverse
        for i in range(np.uint64(groups[group]), np.uint64(groups[group + 1])):
            window = _slide(sums, count, x, y, middle, inverse, window, (lows[i], highs[i]))
            fit = 0.0
            for k in range(count):
                fit += fits[i, k] * sums[k]
            out[i] -= fit


class SlidingFit:
    """LPR with a polynomial kernel at every point of the sorted design x, solved once for any y.

    Attributes:
        fragile: The points at which sliding sums would lose digits. It fits 0 there.
    """

    def __init__(self, x: Array, bandwidth: float, degree: int, kernel: Kernel) -> None:
        self.x = x
        self.inverse = 1 / bandwidth
        self.degree = degree
        self.kernel = kernel
        self._terms = (0,) * (degree + len(kernel.right))
        self._design_terms = (0,) * (2 * degree + len(kernel.right))

        starts = np.empty(len(x) + 1, np.int64)
        self._groups = starts[: _group_starts(x, bandwidth * group_span(len(self._design_terms)), starts)].copy()

        left, right = window_offsets(bandwidth, kernel.continuous)
        offsets = (left, 0.0, right)
        self._ends = {}
        for place in {place for low, high, _ in kernel.pieces for place in (low, high)}:
            self._ends[place] = np.empty(len(x), np.uint32)
            _first_at(x, offsets[place], self._ends[place])

        self._fits = [np.empty((len(x), len(self._terms))) for _ in kernel.pieces]
        cuts = np.unique(self._groups.searchsorted([*range(0, len(x), _BLOCK), len(x)]))
        self.fragile = np.concatenate([self._solve(self._groups[a : b + 1]) for a, b in pairwise(cuts)])

    def _solve(self, groups: Array) -> Array:
        """Find the polynomials of some groups' points, and return those that are fragile."""
        design = np.zeros((groups[-1] - groups[0], 2 * self.degree + 1))
        for low, high, polynomial in self.kernel.pieces:
            ends = self._ends[low], self._ends[high]
            _add_design_sums(self.x, groups, self.inverse, *ends, polynomial, design, self._design_terms)

        lows = self._ends[min(self._ends)]
        highs = self._ends[max(self._ends)]
        passed = highs[groups[1:] - 1] - lows[groups[:-1]]  # every point that a group's sums hold leaves its rounding
        counts = np.repeat(passed.astype(float), np.diff(groups))
        _, fragile = weak_windows(design, counts, self.kernel, self.degree, len(self.x))

        rows = derivative_rows(design, 0, 1.0)
        rows[fragile] = 0
        for (_, _, polynomial), fits in zip(self.kernel.pieces, self._fits):
            _expand(self.x, groups, self.inverse, rows, polynomial, fits, self._terms)
        return groups[0] + fragile

    def subtract(self, y: Array, out: Array) -> None:
        """Subtract from `out` the fit to the read-only responses y."""
        for (low, high, _), fits in zip(self.kernel.pieces, self._fits):
            ends = self._ends[low], self._ends[high]
            _subtract_fit(self.x, y, self._groups, self.inverse, *ends, fits, out, self._terms)
