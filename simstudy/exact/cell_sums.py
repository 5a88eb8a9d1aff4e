"""Drawing a fixed design's cell sums from their exact law, at a cost that does not depend on n.

With Gaussian AR(1) errors, a cell's moments and its last error are jointly normal given the last error
of the cell before. Their covariance is built once, in O(n).
"""

import math

import numpy as np
from numba import njit
from numpy.random import Generator

from simstudy.arrays import FUSED, VECTORISED, Array, readonly
from simstudy.processes.normals import normals
from simstudy.windows.smoother import Smoother

_BLOCK = 256


@njit(**VECTORISED)
def _laws(
    x: Array, starts: Array, centres: Array, inverse: float, lags: int, terms: int, whitening: float, rho: float
) -> tuple[Array, Array]:
    """Each cell's covariance per unit of innovation variance, and its loading on the error before it.

    Going backwards, `carried` is each sum's coefficient on the current innovation.
    """
    size = lags * terms + 1
    covariances, loadings = np.zeros((len(centres), size, size)), np.zeros((len(centres), size))
    block, carried, later = np.empty((size, _BLOCK)), np.empty(size), np.empty(size)
    for cell in range(len(centres)):
        first, stop = starts[cell - 1] if cell else 0, starts[cell] if cell < len(starts) else len(x)
        carried[:], later[:] = 0.0, 0.0
        loadings[cell, -1] = 1.0  # an empty cell passes the last error on
        for end in range(stop, first, -_BLOCK):
            width = min(_BLOCK, end - first)
            for i in range(width):
                t = end - 1 - i
                offset = (x[t] - centres[cell]) * inverse
                weight = (1.0 if t else 1 + whitening) if 0 < cell < len(starts) else 0.0
                for lag in range(lags):
                    value = weight
                    for j in range(lag * terms, (lag + 1) * terms):
                        carried[j] = rho * carried[j] + value - whitening * later[j]
                        later[j], block[j, i] = value, carried[j]
                        value *= offset
                    weight *= (x[t] - x[max(t - 1, 0)]) * inverse
                carried[-1] = 1.0 if t == stop - 1 else rho * carried[-1] * (abs(carried[-1]) > 1e-100)
                block[-1, i] = carried[-1]
            for j in range(size):
                for k in range(j + 1):
                    total = 0.0
                    for i in range(width):
                        total += block[j, i] * block[k, i]
                    covariances[cell, j, k] += total
        if stop > first:
            for j in range(size):  # the error before the first observation is not whitened away
                loadings[cell, j] = rho * carried[j] - (whitening * later[j] if first else 0.0)
    return covariances, loadings


@njit(**FUSED)
def _draw(shocks: Array, roots: Array, loadings: Array, last: float, out: Array) -> None:
    lags, cells, terms = out.shape
    for cell in range(cells):
        previous = last
        for j in range(lags * terms + 1):
            last = loadings[cell, j] * previous
            for k in range(lags * terms + 1):
                last += roots[cell, j, k] * shocks[cell, k]
            if j < lags * terms:
                out[j // terms, cell, j % terms] = last


class CellSums:
    """Draws the noise in a linear smoother's estimates, for errors with coefficient `rho` and sd `sd`."""

    def __init__(self, smoother: Smoother, derivative: int, whitening: float, rho: float, sd: float) -> None:
        self.windows, self.sd = smoother.scan.windows, sd
        self.coefficients = smoother.coefficients(derivative, whitening)
        axis = self.windows.axes[0]
        lags = len(self.coefficients)
        terms = self.windows.terms(smoother.degree + 1)
        starts = smoother.x.searchsorted(axis.edges)
        covariances, self.loadings = _laws(
            readonly(smoother.x), starts, axis.centres, axis.inverse, lags, terms, whitening, rho
        )
        scales = np.sqrt(np.einsum("cjj->cj", covariances))
        divisors = np.where(scales > 0, scales, 1)
        values, vectors = np.linalg.eigh(covariances / divisors[:, :, None] / divisors[:, None, :], UPLO="L")
        roots = (vectors * np.sqrt(np.where(values > 1e-13, values, 0))[:, None]) @ vectors.transpose(0, 2, 1)
        self.roots = roots * scales[:, :, None] * sd * math.sqrt((1 - rho) * (1 + rho))
        self.shape = (lags, len(axis.centres), terms)

    def draw(self, rng: Generator) -> Array:
        shocks, moments = normals(rng, len(self.roots) + 1, self.roots.shape[1]), np.empty(self.shape)
        _draw(shocks, self.roots, self.loadings, self.sd * shocks[-1, 0], moments)
        sums = self.windows.axes[0].combine(moments, self.coefficients.shape[2])
        return np.einsum("lij,lij->i", self.coefficients, sums)
