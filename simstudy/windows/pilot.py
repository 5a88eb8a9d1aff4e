"""FLPR's estimate of rho: the lag-one autocorrelation of the residuals of LPR at all design points."""

import math

import numpy as np
from numba import njit

from simstudy.arrays import FUSED, VECTORISED, Array, readonly
from simstudy.windows.cells import window_ends
from simstudy.windows.direct import UNDERFLOW
from simstudy.windows.kernels import Kernel
from simstudy.windows.smoother import Smoother
from simstudy.windows.windows import Windows

_BLOCK = 2**15  # design points solved at once


@njit(**FUSED)
def _positions(x: Array, ends: Array) -> Array:
    """`x.searchsorted(ends)`, in one pass, as the ends increase."""
    out, count = np.empty(len(ends), np.uint32), 0
    for i, end in enumerate(ends):
        while count < len(x) and x[count] < end:
            count += 1
        out[i] = count
    return out


@njit(**FUSED)
def _expand(rows: Array, kernel: Array, shifts: Array, out: Array) -> None:
    """Write K(u) sum(rows[i, j] u^j) as a polynomial in t, where u = t + shifts[i]; four terms per slab."""
    count = rows.shape[1] + len(kernel) - 1
    work = np.empty(count)
    for i in range(len(rows)):
        for k in range(count):
            work[k] = 0.0
        for j in range(rows.shape[1]):
            for k in range(len(kernel)):
                work[j + k] += rows[i, j] * kernel[k]
        for j in range(count - 1):
            for k in range(count - 2, j - 1, -1):
                work[k] += shifts[i] * work[k + 1]
        for k in range(count):
            out[k // 4, i, k % 4] = work[k]


@njit(**VECTORISED)
def _slide(
    x: Array, y: Array, groups: Array, inverse: float, low: Array, high: Array, slabs: Array, out: Array
) -> None:
    """Subtract from out[i] the sum of y times point i's polynomial in t, over points low[i] to high[i].

    Within a group t is measured from the group's middle, so sums of y t^k slide with the window.
    """
    one = np.uint64(1)
    for group in range(len(groups) - 1):
        first, stop = groups[group], groups[group + 1]
        anchor = x[first] + (x[stop - 1] - x[first]) / 2
        begin, end = np.uint64(low[first]), np.uint64(high[stop - 1])
        points, values = x[begin:end], y[begin:end]
        for slab in range(len(slabs)):
            if slab:
                values = values * ((points - anchor) * inverse) ** 4
            tail, head, coefficients = np.uint64(0), np.uint64(high[first]) - begin, slabs[slab]
            s0 = s1 = s2 = s3 = 0.0
            for j in range(head):
                t, value = (points[j] - anchor) * inverse, values[j]
                s0, s1, s2, s3 = s0 + value, s1 + value * t, s2 + value * t * t, s3 + value * t * t * t
            for i in range(np.uint64(first), np.uint64(stop)):
                while True:  # a point enters and a point leaves, either of which may count for nothing
                    enters, leaves = head + begin < high[i], tail + begin < low[i]
                    if enters:
                        t, value = (points[head] - anchor) * inverse, values[head]
                        s0 = s0 + value
                        s1 = s1 + value * t
                        s2 = s2 + value * t * t
                        s3 = s3 + value * t * t * t
                        head += one
                    if leaves:
                        t, value = (points[tail] - anchor) * inverse, values[tail]
                        s0 = s0 - value
                        s1 = s1 - value * t
                        s2 = s2 - value * t * t
                        s3 = s3 - value * t * t * t
                        tail += one
                    if head + begin >= high[i] and tail + begin >= low[i]:
                        break
                out[i] -= (
                    coefficients[i, 0] * s0
                    + coefficients[i, 1] * s1
                    + coefficients[i, 2] * s2
                    + coefficients[i, 3] * s3
                )


@njit(**VECTORISED)
def _autocorrelation(residuals: Array) -> float:
    cross, total = 0.0, residuals[-1] ** 2
    for t in range(len(residuals) - 1):
        cross += residuals[t] * residuals[t + 1]
        total += residuals[t] ** 2
    return cross / total if total != 0 else 0.0


class Pilot:
    """LPR at every point of a sorted design, in O(n). The local problems are solved once, for any y."""

    def __init__(self, x: Array, bandwidth: float, degree: int, kernel: Kernel) -> None:
        self.x, self.inverse = readonly(x), 1 / bandwidth
        self._general: list[tuple[Array | slice, slice, Smoother, Array]] = []  # points that cannot slide
        self._halves: list[tuple[Array, Array, Array]] = []
        rows = np.zeros((len(x), degree + 1))
        block = max(_BLOCK, int(len(x) * min(1, kernel.reach * bandwidth / max(x[-1] - x[0], bandwidth))))
        for start in range(0, len(x), block):
            points = slice(start, min(start + block, len(x)))
            reach = (UNDERFLOW if kernel.gaussian else 1.001) * bandwidth
            data = slice(x.searchsorted(x[start] - reach), x.searchsorted(x[points][-1] + reach, side="right"))
            smoother = Smoother(Windows(x[points], bandwidth, kernel), x[data], degree)
            coefficients, fragile = smoother.coefficients(), smoother.scan.fragile
            if kernel.gaussian:
                self._general.append((points, data, smoother, coefficients))
                continue
            rows[points] = coefficients[0]
            if len(fragile):
                rows[start + fragile] = 0
                smoother = Smoother(Windows(x[start + fragile], bandwidth, kernel), x[data], degree)
                self._general.append((start + fragile, data, smoother, smoother.coefficients()))
        if not kernel.gaussian:
            self._prepare_sliding(rows, bandwidth, kernel)

    def _prepare_sliding(self, rows: Array, bandwidth: float, kernel: Kernel) -> None:
        x, terms = self.x, rows.shape[1] + len(kernel.right) - 1
        labels = np.floor((x - x[0]) / (bandwidth * (1 if terms <= 5 else 0.5)))
        self._groups = np.concatenate([[0], np.flatnonzero(labels[1:] != labels[:-1]) + 1, [len(x)]])
        firsts, lasts = x[self._groups[:-1]], x[self._groups[1:] - 1]
        shifts = (np.repeat(firsts + (lasts - firsts) / 2, np.diff(self._groups)) - x) * self.inverse
        ends = window_ends(x, bandwidth, kernel.continuous)[:: 1 if kernel.split else 2]
        bounds = [_positions(x, end) for end in ends]
        halves = zip(bounds, bounds[1:], (kernel.left, kernel.right))
        for begin, end, polynomial in halves:
            slabs = np.zeros((math.ceil(terms / 4), len(x), 4))
            _expand(rows, np.array(polynomial), shifts, slabs)
            self._halves.append((begin, end, slabs))

    def residuals(self, y: Array) -> Array:
        out = np.array(y)
        for low, high, slabs in self._halves:
            _slide(self.x, readonly(y), self._groups, self.inverse, low, high, slabs, out)
        for points, data, smoother, coefficients in self._general:
            out[points] -= smoother.apply(coefficients, y[data])
        return out

    def rho(self, y: Array) -> float:
        """NaN if the fit is undefined at any design point."""
        return _autocorrelation(self.residuals(y))
