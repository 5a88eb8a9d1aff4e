"""The normal equations of a local fit after the Prais-Winsten transform P, from window sums alone.

With U = (1, u, ..., u^degree) and g_t the gap to the previous point in bandwidths, row t of PX is
the sum over l of g_t^l B_l U_t, for matrices B_l that depend on rho alone. The normal equations
therefore need only window sums weighted by powers of the gaps. P's first row, sqrt(1 - rho^2),
enters as a gap of 0, a response of (1 + rho) y_0, and a rank-one correction.
"""

import math

import numpy as np

from simstudy.arrays import Array, readonly
from simstudy.compiled import fused
from simstudy.windows.kernels import Kernel
from simstudy.windows.solve import hankel


def lag_matrices(degree: int, rho: float) -> Array:
    """The B_l, from u^k - rho (u - g)^k and the binomial theorem."""
    size = degree + 1
    matrices = np.zeros((size, size, size))
    matrices[0] = np.eye(size)
    for k in range(size):
        for lag in range(k + 1):
            matrices[lag, k, k - lag] -= rho * math.comb(k, lag) * (-1) ** lag
    return matrices


def whitened_gram(gap_sums: Array, rho: float, kernel: Kernel, first_u: Array) -> Array:
    """X'P'WPX for each window.

    Args:
        gap_sums: [s, i, j] is the sum of g^s K(u) u^j over window i, for s + j <= 2 degree.
        rho: The coefficient in P.
        kernel: K.
        first_u: The u of the design's first point, in each window.
    """
    size = len(gap_sums) // 2 + 1
    lagged = lag_matrices(size - 1, rho)
    coefficients = np.zeros((len(gap_sums), len(gap_sums), size, size))  # of each sum, in each entry of the matrix
    for a, b, j, k in np.ndindex(size, size, size, size):
        coefficients[a + b, j + k] += lagged[a, :, j, None] * lagged[b, :, k]
    gram = np.tensordot(gap_sums, coefficients, ((0, 2), (0, 1)))
    first = 2 * rho * (1 - rho) * kernel(first_u)[:, None] * np.vander(first_u, 2 * size - 1, increasing=True)
    return gram + hankel(first, size)


@fused
def _whiten(y: Array, rho: float, out: Array) -> None:
    for row in range(len(y)):
        out[row, 0] = (1 + rho) * y[row, 0]
        for t in range(y.shape[1] - 1):
            out[row, t + 1] = y[row, t + 1] - rho * y[row, t]


def whiten(y: Array, rho: float) -> Array:
    """PY along the last axis, with the first response weighted as the normal equations need it."""
    rows = readonly(y.reshape(-1, y.shape[-1]))
    whitened = np.empty(rows.shape)
    _whiten(rows, rho, whitened)
    return whitened.reshape(y.shape)
