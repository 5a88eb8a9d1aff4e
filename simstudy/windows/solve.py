"""The normal equations of many small local fits."""

import math

import numpy as np
from numba import carray, njit

from simstudy import limits
from simstudy.arrays import FUSED, Array, Terms
from simstudy.windows.intrinsics import registers

_SINGULAR = 1e-11  # smallest pivot of the equilibrated matrix that still determines a fit
_ROOM = (0,) * (limits.DEGREE + 2) ** 2


def hankel(sums: Array, size: int) -> Array:
    """Each row of power sums as the matrix whose entry (j, k) is sum j + k; a view."""
    return np.ndarray((len(sums), size, size), float, sums, strides=(sums.strides[0], 8, 8))


@njit(**FUSED)
def _eliminate(matrices: Array, index: int, equilibrate: bool, shape: Terms) -> tuple[Array, Array]:
    """Row `index` of each symmetric matrix's inverse, and the smallest pivot; `shape` has the matrix's size."""
    size = len(shape)
    rows, pivots = np.empty((len(matrices), size)), np.empty(len(matrices))
    work, scales = carray(registers(_ROOM), (size, size + 1)), registers(shape)
    for i in range(len(matrices)):
        for j in range(size):
            scales[j] = 1 / math.sqrt(abs(matrices[i, j, j])) if equilibrate and matrices[i, j, j] else 1.0
        for j in range(size):
            for k in range(size):
                work[j, k] = matrices[i, j, k] * scales[j] * scales[k]
            work[j, size] = scales[j] if j == index else 0.0
        smallest = np.inf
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
        for j in range(size - 1, -1, -1):
            for k in range(j + 1, size):
                work[j, size] -= work[j, k] * work[k, size]
            work[j, size] *= work[j, j]
            rows[i, j] = work[j, size] * scales[j] if smallest > _SINGULAR else np.nan
    return rows, pivots


def smallest_pivots(matrices: Array) -> Array:
    return _eliminate(matrices, 0, False, (0,) * matrices.shape[1])[1]


def derivative_rows(matrices: Array, derivative: int, bandwidth: float) -> Array:
    """The rows that turn sums of y K(u) u^j into the estimate of a derivative; NaN if a fit is undetermined."""
    rows = _eliminate(matrices, derivative, True, (0,) * matrices.shape[1])[0]
    return rows * (math.factorial(derivative) / bandwidth**derivative) if derivative else rows


@njit(**FUSED)
def row_products(rows: Array, sums: Array) -> Array:
    """Each row of `sums` times the start of the same row of `rows`."""
    out = np.empty(len(sums))
    for i in range(len(sums)):
        total = 0.0
        for j in range(sums.shape[1]):
            total += rows[i, j] * sums[i, j]
        out[i] = total
    return out
