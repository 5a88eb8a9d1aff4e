"""The estimators' compiled loops. They share a file because numba's cache does not track callees.

Cell c of an axis is [edges[c-1], edges[c]). Its k-th moment is the sum of y t^k over its points, where
t is the distance from the cell's centre in bandwidths. An argument called `terms` is a tuple whose
length alone matters: numba compiles one version per length, with the loops over it unrolled.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from simstudy.arrays import FUSED, STRICT, VECTORISED, Array

Terms = tuple[int, ...]
GAUSSIAN_TERMS = 14  # of the Taylor series on a cell half a bandwidth wide: exact to 2e-14
_BLOCK = 512


@njit(**STRICT)
def thresholds(at: Array, offset: float) -> Array:
    """For each a in `at`, the smallest float x for which x - a, as rounded, is at least `offset`."""
    out = np.empty(len(at))
    for i, a in enumerate(at):
        slack = 5e-16 * (abs(a) + abs(offset))
        low, high = a + offset - slack, a + offset + slack
        for _ in range(64):
            middle = low + (high - low) / 2
            if middle in (low, high):
                break
            if middle - a >= offset:
                high = middle
            else:
                low = middle
        out[i] = high
    return out


@njit(**STRICT)
def merge_ends(ends: Array, split: bool, sliver: float) -> tuple[Array, Array]:
    """The edges made by the windows' left ends, right ends and, if `split`, middles; and each one's cell.

    Every row of `ends` increases. An end within `sliver` of the last edge makes no new one.
    """
    size = ends.shape[1]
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
    return edges[:count], bounds


@njit(**STRICT)
def cell_centres(edges: Array) -> Array:
    centres = np.empty(len(edges) + 1)
    centres[0], centres[-1] = edges[0], edges[-1]
    for cell in range(1, len(edges)):
        centres[cell] = edges[cell - 1] + (edges[cell] - edges[cell - 1]) / 2
    return centres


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


@intrinsic
def _add_four(typing_context: Any, table: Any, index: Any, values: Any) -> Any:
    """table[index : index + 4] += values, as one vector instruction, which numba does not form by itself."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        four, data = (
            ir.VectorType(ir.DoubleType(), 4),
            context.make_array(table)(context, builder, arguments[0]).data,
        )
        place, vector = builder.bitcast(builder.gep(data, [arguments[1]]), four.as_pointer()), four(None)
        for k in range(4):
            vector = builder.insert_element(vector, builder.extract_value(arguments[2], k), ir.IntType(32)(k))
        builder.store(builder.fadd(builder.load(place, align=8), vector), place, align=8)

    return types.void(table, types.intp, values), generate


@njit(inline="always")
def _add_powers(table: Array, start: int, count: int, value: float, t: float) -> None:
    """table[start + k] += value t^k, for k < count."""
    square = t * t
    for k in range(count // 4):
        _add_four(table, start + 4 * k, (value, value * t, value * square, value * (t * square)))
        value *= square * square
    for k in range(count - count % 4, count):
        table[np.uint64(start + k)] += value
        value *= t


@njit(**FUSED)
def scatter(
    x: Array, y: Array, axes: tuple, plain: Array, weighted: Array, plain_terms: Terms, terms: Terms
) -> None:
    """Add the moments of the points x[:, i], in any order, to `plain`, and those of y to `weighted`.

    Each axis is what `bucket_table` returns, followed by the centres and 1 / bandwidth. In d dimensions
    a cell's moments are the products of powers of the d distances. The tables are flat.
    """
    dimension, most = len(axes), max(len(plain_terms), len(terms))
    cells, buckets, offsets = (
        np.empty(_BLOCK, np.int64),
        np.empty(_BLOCK, np.uint32),
        np.empty((dimension, _BLOCK)),
    )
    leading = np.ones(most ** (dimension - 1))
    for start in range(0, x.shape[1], _BLOCK):
        size = min(_BLOCK, x.shape[1] - start)
        for axis in range(dimension):
            edges, table, scale, centres, inverse = axes[axis]
            values, first, top = x[axis, start:], edges[0], len(table) - 3.0
            for i in range(size):
                buckets[i] = np.int32(min(max((values[i] - first) * scale, 0.0), top))
            for i in range(size):
                value, cell = values[i], np.uint64(table[buckets[i]])
                cell += np.uint64(value >= edges[cell])
                if value >= edges[cell]:  # several edges share the bucket: bisect
                    end = np.uint64(table[buckets[i] + 1])
                    while cell < end:
                        middle = (cell + end) >> np.uint64(1)
                        if value >= edges[middle]:
                            cell = middle + np.uint64(1)
                        else:
                            end = middle
                offsets[axis, i] = (value - centres[cell]) * inverse
                cells[i] = cells[i] * len(centres) + np.int64(cell) if axis else np.int64(cell)
        responses = y[start:]
        for i in range(size):
            filled = 1
            for axis in range(dimension - 1):
                for j in range(filled - 1, -1, -1):
                    product = leading[j] if axis else 1.0
                    for k in range(most):
                        leading[j * most + k] = product
                        product *= offsets[axis, i]
                filled *= most
            cell, t = cells[i], offsets[dimension - 1, i]
            response = responses[i] if len(terms) else 0.0
            for j in range(filled):
                product, row = leading[j] if dimension > 1 else 1.0, cell * filled + j
                _add_powers(plain, row * len(plain_terms), len(plain_terms), product, t)
                _add_powers(weighted, row * len(terms), len(terms), product * response, t)


@njit(**VECTORISED)
def sum_runs(x: Array, y: Array, starts: Array, centres: Array, inverse: float, out: Array) -> None:
    """The moments of y, or of ones if y is empty, where x is sorted and cell c starts at starts[c-1]."""
    products = np.empty(_BLOCK)
    for cell in range(1, len(starts)):
        centre = centres[cell]
        for start in range(starts[cell - 1], starts[cell], _BLOCK):
            points = x[start : min(start + _BLOCK, starts[cell])]
            source = y[start:]
            if not len(y):
                products[:] = 1.0
                source = products
            for k in range(0, out.shape[1], 4):
                s0 = s1 = s2 = s3 = 0.0
                for i in range(len(points)):
                    t, value = (points[i] - centre) * inverse, source[i]
                    square = t * t
                    s0 += value
                    s1 += value * t
                    s2 += value * square
                    s3 += value * t * square
                for j, total in enumerate((s0, s1, s2, s3)):
                    if k + j < out.shape[1]:
                        out[cell, k + j] += total
                if k + 4 < out.shape[1]:
                    for i in range(len(points)):
                        products[i] = source[i] * ((points[i] - centre) * inverse) ** 4
                    source = products


@njit(inline="always")
def _recentre(moments: Array, shift: float, count: int) -> None:
    """Turn sums of t^k into sums of (t + shift)^k, for k < count."""
    for j in range(1, count):
        for k in range(count - 1, j - 1, -1):
            moments[k] += shift * moments[k - 1]


@njit(**FUSED)
def polynomial_windows(
    moments: Array, centres: Array, at: Array, bounds: Array, inverse: float, right: Array, left: Array,
    out: Array, terms: Terms,
) -> None:  # fmt: skip
    """out[r, i, j] = the sum of y K(u) u^j over window i, from the cell moments moments[r].

    Window i covers cells bounds[0, i] to bounds[2, i], and its right half starts at bounds[1, i].
    Neighbouring windows share running sums that grow outwards from a cell common to them all, so a
    window costs O(1) and no point outside it is ever added and then subtracted.
    """
    count, split = len(terms), (right != left).any()
    span = 1.0 if count <= 5 else 0.5 if count <= 9 else 0.25  # recentring magnifies rounding by (1 + span)^k
    running, work = np.empty((moments.shape[1] + 1, count)), np.empty(count)
    first = 0
    while first < len(at):
        last = first
        while last + 1 < len(at) and (at[last + 1] - at[first]) * inverse <= span:
            last += 1
        anchor = at[first] + (at[last] - at[first]) / 2
        low, pivot, high = bounds[0, first], bounds[0, last], bounds[2, last]
        for r in range(len(moments)):
            for k in range(count):
                running[pivot - low, k] = 0.0
            for step in range(high - low):
                forward = step < high - pivot
                cell = pivot + step if forward else high - 1 - step
                source = np.uint64(cell - low if forward else cell - low + 1)
                target = np.uint64(cell - low + 1 if forward else cell - low)
                for k in range(count):
                    work[k] = moments[r, np.uint64(cell), k] * (1.0 if forward else -1.0)
                _recentre(work, (centres[np.uint64(cell)] - anchor) * inverse, count)
                for k in range(count):
                    running[target, k] = running[source, k] + work[k]
            for i in range(first, last + 1):
                for half in range(1 + split):
                    begin = np.uint64(bounds[half, i] - low)
                    end = np.uint64(bounds[half + 1 if split else 2, i] - low)
                    for k in range(count):
                        work[k] = running[end, k] - running[begin, k]
                    _recentre(work, (anchor - at[i]) * inverse, count)
                    for j in range(out.shape[2]):
                        total = out[r, i, j] if half else 0.0
                        for k in range(len(right)):
                            total += (right[k] if half else left[k]) * work[k + j]
                        out[r, i, j] = total
        first = last + 1


@njit(**VECTORISED)
def gaussian_windows(
    moments: Array, centres: Array, at: Array, bounds: Array, inverse: float, out: Array
) -> None:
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


@njit(**STRICT)
def direct_sums(
    x: Array, y: Array, at: Array, bandwidths: Array, factor: Array, taper: int, gaussian: bool, out: Array
) -> None:
    """out[i, j] = the sum of y K(u) u^j about at[i], point by point; `at` is sorted by its first column.

    An empty y stands for ones. The cost is the number of pairs within reach along the first axis.
    """
    leading, nearest = at[:, 0].copy(), np.full(len(at), np.inf)
    reach = bandwidths[0] * (38.7 if gaussian else 1 + 1e-15)  # exp underflows beyond
    for t in range(x.shape[1]):
        if x[0, t] - leading[-1] > reach or leading[0] - x[0, t] > reach:
            continue
        i, end = 0, len(at)
        while i < end:
            middle = (i + end) // 2
            i, end = (middle + 1, end) if x[0, t] - leading[middle] > reach else (i, middle)
        while i < len(at) and leading[i] - x[0, t] <= reach:
            weight, distance, u = 1.0, 0.0, 0.0
            for axis in range(len(x) - 1, -1, -1):
                gap = x[axis, t] - at[i, axis]
                if not gaussian and abs(gap) > bandwidths[axis]:
                    weight = 0.0
                    break
                u, value = gap / bandwidths[axis], 0.0
                distance += u * u
                for k in range(len(factor) - 1, -1, -1):
                    value = value * abs(u) + factor[k]
                for _ in range(taper):
                    value *= (1 - u) * (1 + u)
                weight *= value
            if gaussian:  # points far beyond the nearest one cannot change the sum
                nearest[i] = min(nearest[i], distance)
                weight *= math.exp(-distance / 2) if distance < nearest[i] + 120 else 0.0
            if weight != 0:
                weight *= y[t] if len(y) else 1.0
                for j in range(out.shape[1]):
                    out[i, j] += weight
                    weight *= u
            i += 1
