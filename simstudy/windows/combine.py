"""Compiled loops that turn cell moments into window sums."""

import math

import numpy as np
from numba import njit

from simstudy.arrays import FUSED, VECTORISED, Array, Terms
from simstudy.windows.intrinsics import registers

GAUSSIAN_TERMS = 14  # of the Taylor series on a cell half a bandwidth wide: exact to 2e-14


@njit(inline="always")
def _recentre(moments: Array, shift: float, count: int) -> None:
    """Turn sums of t^k into sums of (t + shift)^k, for k < count."""
    for j in range(1, count):
        for k in range(count - 1, j - 1, -1):
            moments[k] += shift * moments[k - 1]


@njit(**FUSED)
def polynomial_windows(
    moments: Array, centres: Array, at: Array, bounds: Array, inverse: float, right: tuple, left: tuple,
    out: Array, terms: Terms,
) -> None:  # fmt: skip
    """out[r, i, j] = the sum of y K(u) u^j over window i, from the cell moments moments[r].

    Window i covers cells bounds[0, i] to bounds[2, i], and its right half starts at bounds[1, i].
    Neighbouring windows share running sums that grow outwards from a cell common to them all, so a
    window costs O(1) and no point outside it is ever added and then subtracted.
    """
    count, split = len(terms), right != left
    span = 1.0 if count <= 5 else 0.5 if count <= 9 else 0.25  # recentring magnifies rounding by (1 + span)^k
    running, work, total = np.empty((moments.shape[1] + 1, count)), registers(terms), registers(terms)
    first = 0
    while first < len(at):
        last = first
        while last + 1 < len(at) and (at[last + 1] - at[first]) * inverse <= span:
            last += 1
        anchor = at[first] + (at[last] - at[first]) / 2
        low, pivot, high = bounds[0, first], bounds[0, last], bounds[2, last]
        for r in range(len(moments)):
            for forward in range(2):
                for k in range(count):
                    total[k] = running[pivot - low, k] = 0.0
                for step in range(high - pivot if forward else pivot - low):
                    cell = pivot + step if forward else pivot - 1 - step
                    for k in range(count):
                        work[k] = moments[r, np.uint64(cell), k]
                    _recentre(work, (centres[np.uint64(cell)] - anchor) * inverse, count)
                    for k in range(count):
                        total[k] += work[k] if forward else -work[k]
                        running[np.uint64(cell - low + forward), k] = total[k]
            for i in range(first, last + 1):
                for half in range(1 + split):
                    begin = np.uint64(bounds[half, i] - low)
                    end = np.uint64(bounds[half + 1 if split else 2, i] - low)
                    for k in range(count):
                        work[k] = running[end, k] - running[begin, k]
                    _recentre(work, (anchor - at[i]) * inverse, count)
                    for j in range(count + 1 - len(right)):
                        value = out[r, i, j] if half else 0.0
                        for k in range(len(right)):
                            value += (right[k] if half else left[k]) * work[k + j]
                        out[r, i, j] = value
        first = last + 1


@njit(**VECTORISED)
def gaussian_windows(moments: Array, centres: Array, at: Array, bounds: Array, inverse: float, out: Array) -> None:
    """As `polynomial_windows`, for the normal density, through its Taylor series about each centre."""
    powers, width = out.shape[2], (bounds[2] - bounds[0]).max()
    series, shifts = np.empty((GAUSSIAN_TERMS, width)), np.empty(width)
    work, columns = np.empty((powers, width)), np.ascontiguousarray(moments.transpose(0, 2, 1))
    for i in range(len(at)):
        low, cells = bounds[0, i], bounds[2, i] - bounds[0, i]
        for c in range(cells):
            shifts[c] = (centres[low + c] - at[i]) * inverse
            series[0, c] = math.exp(-(shifts[c] ** 2) / 2) / math.sqrt(2 * math.pi)
            series[1, c] = -shifts[c] * series[0, c]
        for k in range(2, GAUSSIAN_TERMS):
            new, old, older = series[k], series[k - 1], series[k - 2]
            for c in range(cells):
                new[c] = (shifts[c] * old[c] + older[c]) * (-1 / k)
        for r in range(len(moments)):
            work[:] = 0.0
            for j in range(powers):
                for k in range(GAUSSIAN_TERMS):
                    column = columns[r, j + k, low:]
                    for c in range(cells):
                        work[j, c] += series[k, c] * column[c]
            for j in range(powers):
                out[r, i, j] = work[j, :cells].sum()
                for k in range(powers - 1, j, -1):  # as in `_recentre`, for all cells at once
                    for c in range(cells):
                        work[k, c] += shifts[c] * work[k - 1, c]


@njit(**FUSED)
def chebyshev_pieces(series: Array, starts: Array, middles: Array, at: Array, inverse: float) -> Array:
    """Evaluate series[r, piece, :, j] at the points of each piece, which is one bandwidth wide."""
    out, (u, newer, older) = np.empty((len(series), len(at), series.shape[3])), np.empty((3, 256))
    for piece, middle in enumerate(middles):
        for start in range(starts[piece], starts[piece + 1], 256):
            size = min(256, starts[piece + 1] - start)
            for i in range(size):
                u[i] = 2 * (at[start + i] - middle) * inverse
            for r in range(len(series)):
                for j in range(series.shape[3]):
                    newer[:size], older[:size] = 0.0, 0.0
                    for coefficient in series[r, piece, :0:-1, j]:  # Clenshaw's recurrence
                        for i in range(size):
                            newer[i], older[i] = 2 * u[i] * newer[i] - older[i] + coefficient, newer[i]
                    for i in range(size):
                        out[r, start + i, j] = u[i] * newer[i] - older[i] + series[r, piece, 0, j]
    return out
