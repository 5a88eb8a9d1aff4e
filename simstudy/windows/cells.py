"""Compiled loops that cut an axis into cells. Cell c is [edges[c-1], edges[c])."""

import numpy as np
from numba import njit

from simstudy.arrays import STRICT, Array

_SLIVER = 1e-13  # edges closer than this many bandwidths are one, if the kernel is continuous


@njit(**STRICT)
def increasing(values: Array, strictly: bool) -> bool:
    for start in range(0, len(values) - 1, 512):
        block, falls = values[start : start + 513], 0
        for i in range(len(block) - 1):
            falls += (block[i + 1] < block[i]) | (strictly & (block[i + 1] == block[i]))
        if falls:
            return False
    return True


@njit(**STRICT)
def ranks(ordered: Array, values: Array) -> tuple[Array, Array]:
    """The distinct values, given them all in order, and where each value is among those.

    On a grid that is nearly always at or just after the place of the one before.
    """
    count = 1
    for value in ordered:
        if value != ordered[count - 1]:
            ordered[count] = value
            count += 1
    distinct, out, place = ordered[:count].copy(), np.empty(len(values), np.int64), 0
    for i, value in enumerate(values):
        if distinct[place] != value:
            place = place + 1 if place + 1 < len(distinct) else 0
            if distinct[place] != value:
                place = np.searchsorted(distinct, value)
        out[i] = place
    return distinct, out


@njit(**STRICT)
def _threshold(a: float, offset: float) -> float:
    """The smallest float x for which x - a, as rounded, is at least `offset`."""
    slack = 5e-16 * (abs(a) + abs(offset))
    low, high = a + offset - slack, a + offset + slack
    for _ in range(64):
        middle = low + (high - low) / 2
        if middle in (low, high):
            break
        low, high = (low, middle) if middle - a >= offset else (middle, high)
    return high


@njit(**STRICT)
def window_ends(at: Array, reach: float, continuous: bool) -> Array:
    """Three rows: each window's first position, its middle, and the first position past it.

    The ends fall where the dense formula's rounding puts them, wherever that can matter.
    """
    ends = np.empty((3, len(at)))
    careful = not continuous or max(-at[0], at[-1]) * 2e-16 > _SLIVER * reach
    left, right = (np.nextafter(-reach, 0.0), reach) if continuous else (-reach, np.nextafter(reach, np.inf))
    for i, a in enumerate(at):
        ends[0, i] = _threshold(a, left) if careful else a - reach
        ends[1, i] = a
        ends[2, i] = _threshold(a, right) if careful else a + reach
    return ends


@njit(**STRICT)
def cell_centres(edges: Array) -> Array:
    centres = np.empty(len(edges) + 1)
    centres[0], centres[-1] = edges[0], edges[-1]
    for cell in range(1, len(edges)):
        centres[cell] = edges[cell - 1] + (edges[cell] - edges[cell - 1]) / 2
    return centres


@njit(**STRICT)
def cut(at: Array, bandwidth: float, continuous: bool, split: bool) -> tuple[Array, Array, Array]:
    """The edges at the windows' ends, and at their middles if `split`; the cell at each; and the centres."""
    ends = window_ends(at, bandwidth, continuous)
    size = len(at)
    sliver = _SLIVER * bandwidth * continuous
    edges, bounds = np.empty(3 * size), np.zeros(ends.shape, np.int64)
    count, left, middle, right = 0, 0, 0 if split else size, 0
    while right < size:
        row, index = 2, right
        if middle < size and ends[1, middle] <= ends[row, index]:
            row, index = 1, middle
        if left < size and ends[0, left] <= ends[row, index]:
            row, index = 0, left
        if not count or ends[row, index] - edges[count - 1] > sliver:
            edges[count] = ends[row, index]
            count += 1
        bounds[row, index] = count
        left, middle, right = left + (row == 0), middle + (row == 1), right + (row == 2)
    return edges[:count], bounds, cell_centres(edges[:count])


@njit(**STRICT)
def bucket_table(edges: Array) -> tuple[Array, Array, float]:
    """The edges closed by infinity; how many lie before each of many equal buckets; and buckets per unit."""
    buckets = min(4 * len(edges), 2**22)
    scale = buckets / max(edges[-1] - edges[0], 1e-290)
    table, closed = np.zeros(buckets + 2, np.uint32), np.full(len(edges) + 1, np.inf)
    for i, edge in enumerate(edges):
        table[int(min((edge - edges[0]) * scale, buckets - 1.0)) + 1] += 1
        closed[i] = edge
    before = 0
    for bucket in range(len(table)):
        before += table[bucket]
        table[bucket] = before
    return closed, table, scale


@njit(**STRICT)
def window_counts(counts: Array, bounds: Array) -> Array:
    """Points per window (rest, windows) from points per cell (cells, rest)."""
    out, before = np.empty((counts.shape[1], bounds.shape[1])), np.zeros(len(counts) + 1)
    for r in range(len(out)):
        total = 0.0
        for cell in range(len(counts)):
            total += counts[cell, r]
            before[cell + 1] = total
        for i in range(bounds.shape[1]):
            out[r, i] = before[bounds[2, i]] - before[bounds[0, i]]
    return out


@njit(**STRICT)
def weak_windows(pivots: Array, counts: Array, share: float, floor: float) -> tuple[Array, Array]:
    """The windows that are empty, and those whose pivot is below `share` of their count plus `floor`."""
    empty, weak = np.empty(len(counts), np.int64), np.empty(len(counts), np.int64)
    empties = weaks = 0
    for i, count in enumerate(counts):
        empty[empties], weak[weaks] = i, i
        empties += count == 0
        weaks += abs(pivots[i]) < share * count + floor
    return empty[:empties], weak[:weaks]
