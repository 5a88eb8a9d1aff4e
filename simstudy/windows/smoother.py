"""Local polynomial fits on one design, with or without AR(1) whitening."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from simstudy.arrays import Array
from simstudy.windows.scan import Scan
from simstudy.windows.solve import derivative_rows, hankel, row_products
from simstudy.windows.whitening import lag_matrices, whiten, whitened_gram
from simstudy.windows.windows import Windows


class Smoother:
    """Solves (X'P'WPX) beta = X'P'WPY around each evaluation point; rho = 0 makes P the identity.

    X holds the powers of u, and W the weights K(u). The module `whitening` explains how P enters.
    """

    def __init__(self, windows: Windows, x: Array, degree: int) -> None:
        self.scan = Scan(windows, x, None, degree)
        self.degree = degree
        self.x = self.scan.x[0]
        self.at = windows.at[:, 0]
        self.bandwidth = float(windows.bandwidths[0])

    @cached_property
    def gaps(self) -> Array:
        """g_t, the distance from each point to the one before, in bandwidths; 0 for the first."""
        gaps = np.zeros(len(self.x))
        np.subtract(self.x[1:], self.x[:-1], out=gaps[1:])
        gaps /= self.bandwidth
        return gaps

    @cached_property
    def _gap_sums(self) -> Array:
        """[s, i, j]: the sum of g^s K(u) u^j over window i, for s and j up to 2 degree."""
        size = 2 * self.degree + 1
        sums = np.zeros((size, len(self.at), size))
        sums[0] = self.scan.design
        power = self.gaps
        for s in range(1, size):
            if s > 1:
                power = power * self.gaps
            sums[s] = self.scan.weighted(power, size)
        return sums

    def gram(self, rho: float = 0.0) -> Array:
        """X'P'WPX for each window."""
        if not rho:
            return hankel(self.scan.design, self.degree + 1)
        first_u = (self.x[0] - self.at) / self.bandwidth
        return whitened_gram(self._gap_sums, rho, self.scan.windows.kernel, first_u)

    def coefficients(self, derivative: int = 0, rho: float = 0.0) -> Array:
        """[l, i, j]: what the sum of g^l (Py) K(u) u^j over window i adds to its estimate; NaN if thin."""
        return self._solved(self.gram(rho) if rho else self.scan.design, derivative, rho)

    def for_any_rho(self, derivative: int) -> Callable[[float], Array]:
        """`coefficients` as a quicker function of rho, in which the gram is quadratic: three values give all."""
        at_minus_one, at_zero, at_one = (self.gram(rho) for rho in (-1.0, 0.0, 1.0))

        def coefficients(rho: float) -> Array:
            gram = (1 - rho) * ((1 + rho) * at_zero - rho / 2 * at_minus_one) + rho * (1 + rho) / 2 * at_one
            return self._solved(gram, derivative, rho)

        return coefficients

    def _solved(self, gram: Array, derivative: int, rho: float) -> Array:
        rows = derivative_rows(gram, derivative, self.bandwidth)
        return rows @ lag_matrices(self.degree, rho) if rho else rows[None]

    def apply(self, coefficients: Array, y: Array, rho: float = 0.0) -> Array:
        """The estimates (m,) from the responses y (n,); or (R, m), from a stack of responses (R, n)."""
        whitened = whiten(y, rho) if rho else y
        estimate = row_products(coefficients[0], self.scan.weighted(whitened, self.degree + 1))
        for lag in range(1, len(coefficients)):
            whitened *= self.gaps
            estimate += row_products(coefficients[lag], self.scan.weighted(whitened, self.degree + 1))
        return estimate.reshape(*y.shape[:-1], len(self.at))

    def weights(self, coefficients: Array, point: int, rho: float = 0.0) -> Array:
        """The weights of successive responses in one estimate, over its window. The design must be sorted."""
        kernel = self.scan.windows.kernel
        at = self.at[point]
        reach = kernel.reach * self.bandwidth * (1 + 1e-12)
        low, high = self.x.searchsorted([at - reach, at + reach])
        window = slice(low, high + 1)
        u = (self.x[window] - at) / self.bandwidth

        weights = np.polyval(coefficients[0, point, ::-1], u)
        for lag in range(1, len(coefficients)):
            weights += np.polyval(coefficients[lag, point, ::-1], u) * self.gaps[window] ** lag
        weights *= kernel(u)

        unwhitened = np.convolve(weights, [-rho, 1.0])  # its first entry belongs to the point before
        if low == 0:
            unwhitened[0] = 0
            unwhitened[1] += rho * weights[0]
        return unwhitened
