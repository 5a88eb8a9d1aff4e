"""Local polynomial fits on one design, with or without AR(1) whitening."""

import math
from functools import cached_property

import numpy as np
from numba import njit

from simstudy.arrays import FUSED, Array, readonly
from simstudy.windows.scan import Scan
from simstudy.windows.solve import derivative_rows, hankel, row_products
from simstudy.windows.windows import Windows


@njit(**FUSED)
def _whiten(y: Array, rho: float) -> Array:
    out = np.empty(len(y))
    out[0] = (1 + rho) * y[0]
    for t in range(len(y) - 1):
        out[t + 1] = y[t + 1] - rho * y[t]
    return out


class Smoother:
    """Solves (X'P'WPX) beta = X'P'WPY around each evaluation point; rho = 0 makes P the identity.

    With U = (1, u, ..., u^degree) and g_t the gap to the previous point in bandwidths, row t of PX is
    the sum over l of g_t^l B_l U_t, for matrices B_l that depend on rho alone. The normal equations
    therefore need only window sums weighted by powers of the gaps. P's first row, sqrt(1 - rho^2),
    enters as a gap of 0, a response of (1 + rho) y_0, and a rank-one correction.
    """

    def __init__(self, windows: Windows, x: Array, degree: int, y: Array | None = None) -> None:
        self.scan, self.degree = Scan(windows, x, y, degree), degree
        self.x, self.at, self.bandwidth = self.scan.x[0], windows.at[:, 0], float(windows.bandwidths[0])

    @cached_property
    def gaps(self) -> Array:
        return np.diff(self.x, prepend=self.x[0]) / self.bandwidth

    @cached_property
    def _gap_sums(self) -> Array:
        """[s, i, j]: the sum of g^s K(u) u^j over window i, for s + j <= 2 degree."""
        size = 2 * self.degree + 1
        sums = np.zeros((size, len(self.at), size))
        sums[0] = self.scan.design
        for s in range(1, size):
            sums[s, :, : size - s] = self.scan.weighted(self.gaps**s, size - s)
        return sums

    def _lag_matrices(self, rho: float) -> Array:
        size = self.degree + 1
        matrices = np.zeros((size, size, size))
        for k in range(size):
            for lag in range(k + 1):
                matrices[lag, k, k - lag] = (lag == 0) - rho * math.comb(k, lag) * (-1) ** lag
        return matrices

    def gram(self, rho: float = 0.0) -> Array:
        """X'P'WPX for each window, with X in powers of u and W holding K(u)."""
        size = self.degree + 1
        if not rho:
            return hankel(self.scan.design, size)
        lagged, gram = self._lag_matrices(rho), np.zeros((len(self.at), size, size))
        for a in range(size):
            for b in range(size):
                gram += lagged[a] @ hankel(self._gap_sums[a + b], size) @ lagged[b].T
        u = (self.x[0] - self.at) / self.bandwidth
        first = 2 * rho * (1 - rho) * self.scan.windows.kernel(u)[:, None] * np.vander(u, 2 * size - 1, increasing=True)
        return gram + hankel(first, size)

    def coefficients(self, derivative: int = 0, rho: float = 0.0) -> Array:
        """[l, i, j]: what the sum of g^l (Py) K(u) u^j over window i adds to its estimate; NaN if thin."""
        rows = derivative_rows(self.gram(rho), derivative, self.bandwidth)
        return rows @ self._lag_matrices(rho) if rho else rows[None]

    def apply(self, coefficients: Array, y: Array, rho: float = 0.0) -> Array:
        """The estimates from the responses y."""
        whitened = _whiten(readonly(y), rho) if rho else y
        estimate = np.zeros(len(self.at))
        for lag, rows in enumerate(coefficients):
            if lag:
                whitened *= self.gaps
            estimate += row_products(rows, self.scan.weighted(whitened, self.degree + 1 - lag))
        return estimate

    def weights(self, coefficients: Array, point: int, rho: float = 0.0) -> Array:
        """The weights of successive responses in one estimate, over its window. The design must be sorted."""
        kernel, at = self.scan.windows.kernel, self.at[point]
        reach = kernel.reach * self.bandwidth * (1 + 1e-12)
        low, high = self.x.searchsorted([at - reach, at + reach])
        u = (self.x[low : high + 1] - at) / self.bandwidth
        weights = np.zeros(len(u))
        for lag, rows in enumerate(coefficients):
            weights += np.polyval(rows[point, ::-1], u) * (self.gaps[low : high + 1] ** lag if lag else 1)
        weights *= kernel(u)
        unwhitened = np.convolve(weights, [-rho, 1.0])  # its first entry belongs to the point before
        if low == 0:
            unwhitened[:2] = 0, unwhitened[1] + rho * weights[0]
        return unwhitened
