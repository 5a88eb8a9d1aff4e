"""Compiled loops that cut an axis into cells. Cell c is [edges[c-1], edges[c]).

Python allocates the results and the loops fill them, which is faster both to compile and to call.
"""

import math

import numpy as np

from simstudy.arrays import Array, readonly
from simstudy.compiled import inlined, strict

_SLIVER = 1e-13  # edges closer than this many bandwidths are one, if the kernel is continuous
_EPSILON = 2e-16  # the spacing of floats, relative to their size
_BLOCK = 512  # values compared before looking at the outcome, so that the comparisons vectorise
_MOST_BUCKETS = 2**22


@strict
def increasing(values: Array, strictly: bool) -> bool:
    """Whether the values never fall, or always rise."""
    for start in range(0, len(values) - 1, _BLOCK):
        block = values[start : start + _BLOCK + 1]
        falls = 0
        for i in range(len(block) - 1):
            falls += (block[i + 1] < block[i]) | (strictly & (block[i + 1] == block[i]))
        if falls:
            return False
    return True


@strict
def _list_new(values: Array, listed: Array, places: Array) -> int:
    """List the values, note the place of each, and count the list.

    A value is listed again unless it is the last one found, or the one after that. On a grid it always is.
    """
    listed[0] = values[0]
    count = 1
    place = 0
    for i in range(len(values)):
        if values[i] != listed[place]:
            place = place + 1 if place + 1 < count else 0
        if values[i] != listed[place]:
            place = count
            listed[place] = values[i]
            count += 1
        places[i] = place
    return count


def distinct(values: Array) -> tuple[Array, Array]:
    """The distinct values in order, and each value's place among them. A coordinate of a grid needs no sort."""
    listed = np.empty(len(values))
    places = np.empty(len(values), np.int64)
    listed = readonly(listed[: _list_new(values, listed, places)].copy())
    if increasing(listed, True):
        return listed, places
    ordered, ranks = np.unique(listed, return_inverse=True)
    return readonly(ordered), ranks[places]


@strict
def _thresholds(at: Array, offset: float, out: Array) -> None:
    """Bisect, for each point a, to the smallest float x for which x - a, as rounded, is at least `offset`."""
    for i in range(len(at)):
        slack = 2.5 * _EPSILON * (abs(at[i]) + abs(offset))
        low = at[i] + offset - slack
        high = at[i] + offset + slack
        for _ in range(64):
            middle = low + (high - low) / 2
            if middle <= low or middle >= high:
                break
            if middle - at[i] >= offset:
                high = middle
            else:
                low = middle
        out[i] = high


def extent(at: Array) -> float:
    """The largest absolute value of some increasing points."""
    return max(-at.item(0), at.item(-1))


def window_offsets(reach: float, continuous: bool) -> tuple[float, float]:
    """A window holds the x for which x - a is at least the first of these, and below the second."""
    if continuous:  # its ends have no weight
        return math.nextafter(-reach, 0), reach
    return -reach, math.nextafter(reach, math.inf)


def window_ends(at: Array, reach: float, continuous: bool) -> tuple[Array, Array]:
    """Each window's first position, and the first position past it.

    The ends fall where the dense formula's rounding puts them, wherever that can matter.
    """
    lows = at - reach
    highs = at + reach
    if not continuous or extent(at) * _EPSILON > _SLIVER * reach:
        left, right = window_offsets(reach, continuous)
        _thresholds(at, left, lows)
        _thresholds(at, right, highs)
    return lows, highs


@inlined
def fill_centres(edges: Array, count: int, centres: Array) -> None:
    """The middle of each cell that `count` edges make. The two unbounded cells take their one edge."""
    centres[0] = edges[0]
    for cell in range(1, count):
        centres[cell] = edges[cell - 1] + (edges[cell] - edges[cell - 1]) / 2
    centres[count] = edges[count - 1]


@strict
def _merge(
    lows: Array, middles: Array, highs: Array, sliver: float, edges: Array, bounds: Array, centres: Array
) -> int:
    """Merge three increasing lists into `edges`, note in `bounds` where each entry went, and count the edges."""
    count = low = middle = high = 0
    while high < len(highs):
        end = highs[high]
        row = 2
        if middle < len(middles) and middles[middle] <= end:
            end = middles[middle]
            row = 1
        if low < len(lows) and lows[low] <= end:
            end = lows[low]
            row = 0
        if count == 0 or end - edges[count - 1] > sliver:
            edges[count] = end
            count += 1
        if row == 0:
            bounds[0, low] = count
            low += 1
        elif row == 1:
            bounds[1, middle] = count
            middle += 1
        else:
            bounds[2, high] = count
            high += 1
    fill_centres(edges, count, centres)
    return count


def cut(at: Array, bandwidth: float, continuous: bool, split: bool, sliver: float) -> tuple[Array, Array, Array]:
    """Cut an axis at the windows' ends, and at their middles if `split`. Edges within `sliver` are one.

    Returns the edges; the cells that start at each window's low end, middle and high end; and the centres.
    """
    lows, highs = window_ends(at, bandwidth, continuous)
    middles = at if split else at[:0]
    if continuous:
        sliver = max(sliver, _SLIVER * bandwidth)
    edges = np.empty(2 * len(at) + len(middles))
    centres = np.empty(len(edges) + 1)
    bounds = np.zeros((3, len(at)), np.int64)
    count = _merge(lows, middles, highs, sliver, edges, bounds, centres)
    return edges[:count], bounds, centres[: count + 1]


@strict
def _fill_buckets(edges: Array, scale: float, closed: Array, before: Array) -> None:
    last = len(before) - 3.0
    for i in range(len(edges)):
        closed[i] = edges[i]
        before[int(min((edges[i] - edges[0]) * scale, last)) + 1] += 1
    closed[len(edges)] = math.inf
    total = 0
    for bucket in range(len(before)):
        total += before[bucket]
        before[bucket] = total


def bucket_table(edges: Array) -> tuple[Array, Array, float]:
    """The edges closed by infinity; how many lie before each of many equal buckets; and buckets per unit."""
    buckets = min(4 * len(edges), _MOST_BUCKETS)
    scale = buckets / max(edges.item(-1) - edges.item(0), 1e-290)
    closed = np.empty(len(edges) + 1)
    before = np.zeros(buckets + 2, np.uint32)
    _fill_buckets(edges, scale, closed, before)
    return closed, before, scale


@strict
def _count_windows(moments: Array, bounds: Array, before: Array, out: Array) -> None:
    for row in range(len(moments)):
        total = 0.0
        for cell in range(moments.shape[1]):
            before[cell] = total
            total += moments[row, cell, 0]
        for i in range(bounds.shape[1]):
            out[row, i] = before[np.uint64(bounds[2, i])] - before[np.uint64(bounds[0, i])]


def window_counts(moments: Array, bounds: Array) -> Array:
    """Points per window (rest, windows), from cell moments (rest, cells, terms) whose first is the count."""
    counts = np.empty((len(moments), bounds.shape[1]))
    _count_windows(moments, bounds, np.empty(moments.shape[1]), counts)
    return counts
