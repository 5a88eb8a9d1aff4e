"""The normal equations of many small local fits."""

import math

import numpy as np
from numba import carray

from simstudy import limits
from simstudy.arrays import Array
from simstudy.compiled import Terms, fused, inlined
from simstudy.windows.intrinsics import registers, stack

_SINGULAR = 1e-11  # smallest pivot of the equilibrated matrix that still determines a fit
_ROOM = (limits.DEGREE + 2) ** 2  # for the largest system, with its right-hand side


def hankel(sums: Array, size: int) -> Array:
    """Each row of power sums as the matrix whose entry (j, k) is sum j + k; a view."""
    return np.ndarray((len(sums), size, size), float, sums, strides=(sums.strides[0], 8, 8))


@inlined
def _inverse_root(value: float) -> float:
    """A power of two near value^(-1/2), from its exponent's bits. Scaling by it is exact."""
    exponent = (np.float64(value).view(np.int64) >> 52) - 1023
    return np.int64((1023 - ((exponent + 1) >> 1)) << 52).view(np.float64)


@fused
def _eliminate(entries: Array, stride: int, index: int, solve: bool, rows: Array, pivots: Array, shape: Terms) -> None:
    """Row `index` of each symmetric matrix's inverse, and its smallest pivot, by Gaussian elimination.

    Entry (j, k) of matrix i is entries[i, j stride + k], and `shape` has the matrix's size. Rows are swapped
    only where that doubles the pivot, which a kernel with negative weights can need. To `solve`,
    it first scales the diagonal to near 1; otherwise it only finds the pivot, of the matrix as it is.
    """
    size = len(shape)
    work = carray(stack(_ROOM, 0.0), (size, size + 1))
    scales = registers(shape)
    for i in range(len(entries)):
        for j in range(size):
            diagonal = abs(entries[i, np.uint64(j * stride + j)])
            scales[j] = _inverse_root(diagonal) if solve and diagonal else 1.0
        for j in range(size):
            for k in range(size):
                work[j, k] = entries[i, np.uint64(j * stride + k)] * scales[j] * scales[k]
            work[j, size] = scales[j] if j == index else 0.0

        smallest = math.inf
        for j in range(size):
            for below in range(j + 1, size):
                if abs(work[below, j]) > 2 * abs(work[j, j]):
                    for k in range(j, size + 1):
                        work[j, k], work[below, k] = work[below, k], work[j, k]
            smallest = min(smallest, abs(work[j, j]))
            work[j, j] = 1 / work[j, j] if work[j, j] else 0.0
            for below in range(j + 1, size):
                for k in range(j + 1, size + 1):
                    work[below, k] -= work[below, j] * work[j, j] * work[j, k]
        pivots[i] = smallest
        if not solve:
            continue

        for j in range(size - 1, -1, -1):
            for k in range(j + 1, size):
                work[j, size] -= work[j, k] * work[k, size]
            work[j, size] *= work[j, j]
            rows[i, j] = work[j, size] * scales[j] if smallest > _SINGULAR else math.nan


def _solved(entries: Array, size: int, stride: int, index: int, solve: bool) -> tuple[Array, Array]:
    rows = np.empty((len(entries), size))
    pivots = np.empty(len(entries))
    _eliminate(entries, stride, index, solve, rows, pivots, (0,) * size)
    return rows, pivots


def smallest_pivots(design: Array) -> Array:
    """How firmly each window's sums of K(u) u^j, j <= 2 degree, determine its fit; in units of weight."""
    if design.shape[1] == 1:
        return design.ravel()
    return _solved(design, design.shape[1] // 2 + 1, 1, 0, False)[1]


def derivative_rows(matrices: Array, derivative: int, bandwidth: float) -> Array:
    """The rows that turn sums of y K(u) u^j into the estimate of a derivative; NaN if a fit is undetermined.

    `matrices` holds each window's X'WX, or else only its sums of K(u) u^j for j <= 2 degree.
    """
    if matrices.ndim == 2:
        size = matrices.shape[1] // 2 + 1
        stride = 1
    else:
        size = stride = matrices.shape[1]
    entries = np.ascontiguousarray(matrices).reshape(len(matrices), -1)
    rows, _ = _solved(entries, size, stride, derivative, True)
    if derivative:
        rows *= math.factorial(derivative) / bandwidth**derivative
    return rows


@fused
def _row_products(rows: Array, sums: Array, out: Array) -> None:
    for start in range(0, len(sums), len(rows)):
        for i in range(len(rows)):
            total = 0.0
            for j in range(sums.shape[1]):
                total += rows[i, j] * sums[np.uint64(start + i), j]
            out[np.uint64(start + i)] = total


def row_products(rows: Array, sums: Array) -> Array:
    """Each row of `sums` times the start of the same row of `rows`, which repeat if several samples share them."""
    products = np.empty(len(sums))
    _row_products(rows, sums, products)
    return products
