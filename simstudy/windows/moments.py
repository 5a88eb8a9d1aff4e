"""Compiled loops that sum moments per cell.

A cell's k-th moment is the sum of y t^k over its points, where t is the distance from the cell's centre
in bandwidths.
"""

import numpy as np
from numba import njit

from simstudy.arrays import FUSED, VECTORISED, Array, Terms
from simstudy.windows.intrinsics import add_four

_BLOCK = 512


@njit(inline="always")
def _add_powers(table: Array, start: int, count: int, value: float, t: float) -> None:
    """table[start + k] += value t^k, for k < count."""
    square = t * t
    for k in range(count // 4):
        add_four(table, start + 4 * k, value, (1.0, t, square, t * square))
        value *= square * square
    for k in range(count - count % 4, count):
        table[np.uint64(start + k)] += value
        value *= t


@njit(**FUSED)
def scatter(x: Array, y: Array, axes: tuple, plain: Array, weighted: Array, plain_terms: Terms, terms: Terms) -> None:
    """Add the moments of the points x[:, i], in any order, to `plain`, and those of y to `weighted`.

    Each axis is what `cells.bucket_table` returns, followed by the centres and 1 / bandwidth. In d dimensions
    a cell's moments are the products of powers of the d distances. The tables are flat.
    """
    dimension, most = len(axes), max(len(plain_terms), len(terms))
    cells = np.empty(_BLOCK, np.int64)
    buckets = np.empty(_BLOCK, np.uint32)
    offsets = np.empty((dimension, _BLOCK))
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
