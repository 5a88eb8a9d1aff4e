"""Compiled loops that sum moments per cell.

A cell's k-th moment is the sum of y t^k over its points, where t is the distance from the cell's centre
in bandwidths.
"""

import numpy as np

from simstudy.arrays import Array
from simstudy.compiled import Terms, fused, inlined, vectorised
from simstudy.windows.intrinsics import CACHE_LINE, add_four, prefetch, stack

_BLOCK = 256  # points that are located before their moments are added
_OUTSIDE = -1  # the cell of a point that no window reaches
_AHEAD = 8  # points by which a large table is fetched early
_LINE = CACHE_LINE // 8  # floats in a line of the processor's cache


@inlined
def _add_powers(table: Array, start: int, count: int, value: float, t: float) -> None:
    """table[start + k] += value t^k, for k < count."""
    square = t * t
    for k in range(count // 4):
        add_four(table, start + 4 * k, value, (1.0, t, square, t * square))
        value *= square * square
    for k in range(count - count % 4, count):
        table[np.uint64(start + k)] += value
        value *= t


@inlined
def _cell_of(value: float, bucket: int, edges: Array, before: Array) -> np.uint64:
    """Most buckets hold one edge at most. The others are bisected."""
    cell = np.uint64(before[bucket])
    cell += np.uint64(value >= edges[cell])
    if value >= edges[cell]:
        end = np.uint64(before[bucket + 1])
        while cell < end:
            middle = (cell + end) >> np.uint64(1)
            if value >= edges[middle]:
                cell = middle + np.uint64(1)
            else:
                end = middle
    return cell


@inlined
def _locate(values: Array, axis: tuple, cells: Array, offsets: Array) -> None:
    """Each value's cell on one axis, and its distance from the centre. `axis` is what `Axis.locator` gives."""
    edges, before, scale, centres, inverse = axis
    first = edges[0]
    top = len(before) - 3.0
    buckets = stack(_BLOCK, np.uint32(0))
    for i in range(len(values)):
        place = (values[i] - first) * scale
        place = place if place > 0.0 else 0.0  # this also catches NaN
        buckets[i] = np.int32(place if place < top else top)
    for i in range(len(values)):
        cell = _cell_of(values[i], buckets[i], edges, before)
        offsets[i] = (values[i] - centres[cell]) * inverse
        cells[i] = cell


@fused
def scatter(x: Array, y: Array, axis: tuple, plain: Array, weighted: Array, plain_terms: Terms, terms: Terms) -> None:
    """Add the moments of the points x[s], in any order, to plain[s], and those of y[s] to weighted[s].

    The tables are flat. With `terms` empty, y is not read. One row of x may serve all rows of y.
    """
    cells = stack(_BLOCK, 0)
    offsets = stack(_BLOCK, 0.0)
    for sample in range(len(plain)):
        for start in range(0, x.shape[1], _BLOCK):
            values = x[sample % len(x), start : start + _BLOCK]
            _locate(values, axis, cells, offsets)
            for i in range(len(values)):
                _add_powers(plain[sample], cells[i] * len(plain_terms), len(plain_terms), 1.0, offsets[i])
                if len(terms):
                    response = y[sample, np.uint64(start + i)]
                    _add_powers(weighted[sample], cells[i] * len(terms), len(terms), response, offsets[i])


@fused
def scatter_products(x: Array, y: Array, axes: tuple, table: Array, terms: Terms) -> None:
    """Add one sample x (d, n) to its cells' moments in several dimensions, weighted by y unless that is empty.

    A cell's moments are the products of powers of the d distances.
    """
    dimension = len(axes)
    count = len(terms)
    cells = stack(_BLOCK, 0)
    own = stack(_BLOCK, 0)
    offsets = np.empty((dimension, _BLOCK))
    leading = np.empty(count ** (dimension - 1))
    for start in range(0, x.shape[1], _BLOCK):
        size = min(_BLOCK, x.shape[1] - start)
        for i in range(size):
            cells[i] = 0
        for axis in range(dimension):
            _locate(x[axis, start : start + size], axes[axis], own, offsets[axis])
            last = len(axes[axis][0]) - 1
            for i in range(size):
                reached = (cells[i] >= 0) & (own[i] > 0) & (own[i] < last)
                cells[i] = cells[i] * (last + 1) + own[i] if reached else _OUTSIDE

        for i in range(size):
            if dimension > 2 and i + _AHEAD < size:
                for k in range(0, len(leading) * count + _LINE, _LINE):
                    prefetch(table, max(cells[i + _AHEAD], 0) * len(leading) * count + k)
            if cells[i] < 0:
                continue
            value = y[np.uint64(start + i)] if len(y) else 1.0
            filled = 1
            for axis in range(dimension - 1):  # the products over all axes but the last
                for j in range(filled - 1, -1, -1):
                    product = leading[j] if axis else value
                    for k in range(count):
                        leading[j * count + k] = product
                        product *= offsets[axis, i]
                filled *= count
            for j in range(filled):
                _add_powers(table, (cells[i] * filled + j) * count, count, leading[j], offsets[dimension - 1, i])


@vectorised
def sum_runs(x: Array, y: Array, starts: Array, centres: Array, inverse: float, out: Array) -> None:
    """The moments of y, or of ones if y is empty, where x is sorted and cell c starts at starts[c-1]."""
    products = stack(_BLOCK, 0.0)  # y t^k, for the next four moments
    for cell in range(1, len(starts)):
        centre = centres[cell]
        for start in range(starts[cell - 1], starts[cell], _BLOCK):
            points = x[start : min(start + _BLOCK, starts[cell])]
            responses = y[start:]
            for i in range(len(points)):
                products[i] = responses[i] if len(y) else 1.0
            for k in range(0, out.shape[1], 4):
                s0 = s1 = s2 = s3 = 0.0
                for i in range(len(points)):
                    t = (points[i] - centre) * inverse
                    even = products[i] * (t * t)
                    s0 += products[i]
                    s1 += products[i] * t
                    s2 += even
                    s3 += even * t
                    products[i] = even * (t * t)
                totals = (s0, s1, s2, s3)
                for j in range(min(4, out.shape[1] - k)):
                    out[cell, k + j] += totals[j]
