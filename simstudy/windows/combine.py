"""Window sums from cell moments, for kernels that are polynomials."""

import numpy as np

from simstudy.arrays import Array
from simstudy.compiled import Terms, fused, inlined
from simstudy.windows.intrinsics import registers
from simstudy.windows.kernels import Kernel


@inlined
def recentre(moments: Array, shift: float, count: int) -> None:
    """Turn sums of t^k into sums of (t + shift)^k, for k < count: the binomial theorem, by Pascal's rule."""
    for j in range(1, count):
        for k in range(count - 1, j - 1, -1):
            moments[k] += shift * moments[k - 1]


def group_span(terms: int) -> float:
    """How many bandwidths apart windows may be that share sums. Recentring magnifies rounding by (1 + span)^k."""
    if terms <= 5:
        return 1.0
    if terms <= 9:
        return 0.5
    return 0.25


@fused
def _add_windows(
    moments: Array,
    centres: Array,
    at: Array,
    lows: Array,
    highs: Array,
    inverse: float,
    span: float,
    polynomial: tuple,
    running: Array,
    out: Array,
    terms: Terms,
) -> None:
    """Add to out[r, i, j] the sum of y polynomial(u) u^j over the cells from lows[i] up to highs[i].

    Neighbouring windows share running sums that grow outwards from a cell common to them all, so a
    window costs O(1) and no point outside it is ever added and then subtracted.
    """
    count = len(terms)
    work = registers(terms)
    total = registers(terms)
    first = 0
    while first < len(at):
        last = first
        while last + 1 < len(at) and (at[last + 1] - at[first]) * inverse <= span:
            last += 1
        anchor = at[first] + (at[last] - at[first]) / 2
        pivot = lows[last]
        for r in range(len(moments)):
            for forward in range(2):  # running[c] is the sum from the pivot up to c, or minus that down to c
                sign = 2 * forward - 1
                for k in range(count):
                    total[k] = 0.0
                    running[np.uint64(pivot), k] = 0.0
                for step in range(highs[last] - pivot if forward else pivot - lows[first]):
                    cell = np.uint64(pivot + sign * step + forward - 1)
                    for k in range(count):
                        work[k] = moments[r, cell, k]
                    recentre(work, (centres[cell] - anchor) * inverse, count)
                    for k in range(count):
                        total[k] += sign * work[k]
                        running[cell + np.uint64(forward), k] = total[k]
            for i in range(np.uint64(first), np.uint64(last + 1)):
                for k in range(count):
                    work[k] = running[np.uint64(highs[i]), k] - running[np.uint64(lows[i]), k]
                recentre(work, (anchor - at[i]) * inverse, count)
                for j in range(count + 1 - len(polynomial)):
                    value = 0.0
                    for k in range(len(polynomial)):
                        value += polynomial[k] * work[k + j]
                    out[r, i, j] += value
        first = last + 1


def polynomial_windows(
    moments: Array, centres: Array, at: Array, bounds: Array, inverse: float, kernel: Kernel, powers: int
) -> Array:
    """[r, i, j]: the sum of y K(u) u^j over window i, from the first few of the cell moments moments[r]."""
    cells = moments.shape[1]
    count = powers - 1 + len(kernel.right)
    sums = np.zeros((len(moments), len(at), powers))
    running = np.empty((cells + 1, count))
    span = group_span(count)
    for low, high, polynomial in kernel.pieces:
        ends = bounds[low], bounds[high]
        _add_windows(moments, centres, at, *ends, inverse, span, polynomial, running, sums, (0,) * count)
    return sums
