"""The estimators' compiled loops. They share a file because numba's cache does not track callees.

Cell c of an axis is [edges[c-1], edges[c]). Its k-th moment is the sum of y t^k over its points, where
t is the distance from the cell's centre in bandwidths. An argument called `terms` is a tuple whose
length alone matters: numba compiles one version per length, with the loops over it unrolled.
"""

import math

import numpy as np
from numba import njit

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
def bucket_table(edges: Array, buckets: int, scale: float) -> Array:
    """For each of `buckets` equal stretches of the axis, the number of edges before it."""
    table = np.zeros(buckets + 2, np.uint32)
    for edge in edges:
        table[int(min((edge - edges[0]) * scale, buckets - 1.0)) + 1] += 1
    for bucket in range(buckets + 1):
        table[bucket + 1] += table[bucket]
    return table


@njit(**FUSED)
def scatter(
    x: Array, y: Array, axes: tuple, plain: Array, weighted: Array, plain_terms: Terms, terms: Terms
) -> None:
    """Add the moments of the points x[:, i], in any order, to `plain`, and those of y to `weighted`.

    Each axis is (edges closed by infinity, centres, bucket table, buckets per unit, 1 / bandwidth).
    In d dimensions a cell's moments are the products of powers of the d distances.
    """
    dimension, most = len(axes), max(len(plain_terms), len(terms))
    cells, offsets = np.empty(_BLOCK, np.uint64), np.empty((dimension, _BLOCK))
    leading = np.ones(most ** (dimension - 1))
    for start in range(0, x.shape[1], _BLOCK):
        size = min(_BLOCK, x.shape[1] - start)
        for axis in range(dimension):
            edges, centres, table, scale, inverse = axes[axis]
            values, first, top = x[axis, start:], edges[0], len(table) - 3.0
            for i in range(size):
                value = values[i]
                bucket = np.uint64(np.int64(min(max((value - first) * scale, 0.0), top)))
                cell = np.uint64(table[bucket])
                cell += np.uint64(value >= edges[cell])
                if value >= edges[cell]:  # several edges share the bucket: bisect
                    end = np.uint64(table[bucket + np.uint64(1)])
                    while cell < end:
                        middle = (cell + end) >> np.uint64(1)
                        if value >= edges[middle]:
                            cell = middle + np.uint64(1)
                        else:
                            end = middle
                offsets[axis, i] = (value - centres[cell]) * inverse
                cells[i] = cells[i] * np.uint64(len(centres)) + cell if axis else cell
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
                product = leading[j] if dimension > 1 else 1.0
                for k in range(most):
                    if k < len(plain_terms):
                        plain[cell, j * most + k] += product
                    if k < len(terms):
                        weighted[cell, j * most + k] += product * response
                    product *= t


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


@njit(**FUSED)
def solve(matrices: Array, index: int, equilibrate: bool) -> tuple[Array, Array]:
    """Row `index` of each symmetric matrix's inverse, and the smallest pivot met on the way."""
    count, size = matrices.shape[:2]
    rows, smallest = np.empty((count, size)), np.full(count, np.inf)
    work, scales = np.empty((size, size + 1)), np.ones(size)
    for i in range(count):
        if equilibrate:
            for j in range(size):
                scales[j] = 1 / math.sqrt(abs(matrices[i, j, j])) if matrices[i, j, j] else 1.0
        for j in range(size):
            for k in range(size):
                work[j, k] = matrices[i, j, k] * scales[j] * scales[k]
            work[j, size] = scales[j] if j == index else 0.0
        for j in range(size):
            best = j
            for k in range(j + 1, size):
                if abs(work[k, j]) > abs(work[best, j]):
                    best = k
            for k in range(j, size + 1):
                work[j, k], work[best, k] = work[best, k], work[j, k]
            smallest[i] = min(smallest[i], abs(work[j, j]))
            if work[j, j] == 0:
                break
            for below in range(j + 1, size):
                ratio = work[below, j] / work[j, j]
                for k in range(j + 1, size + 1):
                    work[below, k] -= ratio * work[j, k]
        for j in range(size - 1, -1, -1):
            for k in range(j + 1, size):
                work[j, size] -= work[j, k] * work[k, size]
            work[j, size] /= work[j, j]
            rows[i, j] = work[j, size] * scales[j]
    return rows, smallest
