"""The law of the cells' moments under Gaussian errors whose covariances decay slowly.

The autocovariance is written as a sum of exponentials, gamma(k) = sum_j c_j exp(-rate_j k). The covariance of
two blocks' sums then factors: what the earlier one emits into each exponential, times its decay across the
points between them, times what the later one receives. Such a matrix is semiseparable, and its Cholesky
factor takes O(cells) work. Unlike a circulant embedding, it needs no equal cells.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Array
from simstudy.compiled import vectorised
from simstudy.exact.cell_classes import CellClasses
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.joins import halved
from simstudy.exact.weights import cell_weights, chunks_of_windows
from simstudy.processes.base import Process
from simstudy.processes.normals import normals_of_streams

_SPACING = 0.5  # of the rates' logarithms; the error falls as exp(-pi^2 / spacing)
_FASTEST = 8.0  # rate, beside the white noise that mends lag 0
_WHITE = 750.0  # a rate whose exponential is 0 from lag 1
_SLOWEST = 0.01  # rate, times n
_SUMMABLE = 1.2  # an error below (k + 1)^-1.2 is small beside the long-run variance, however small gamma(k) is
_TOLERANCE = 1e-6  # the relative error in any autocovariance, past which paths are drawn
_NEGLIGIBLE = 1e-11  # conditional variances, relative to the unconditional ones, that are only rounding


class Exponentials(NamedTuple):
    """gamma(k) = sum of weights exp(-rates k)."""

    rates: Array
    weights: Array


def _spread_lags(n: float, per_unit: int) -> Array:
    """Whole lags up to n, at most `per_unit` for each unit of their logarithm."""
    return np.unique(np.floor(np.geomspace(1, n + 2, math.ceil(per_unit * math.log(n + 2))))) - 1


def exponential_count(n: float) -> int:
    """How many exponentials carry an autocovariance up to lag n."""
    return math.ceil(math.log(_FASTEST * n / _SLOWEST) / _SPACING) + 1


@lru_cache(maxsize=256)
def exponentials(noise: Process, n: int) -> Exponentials | None:
    """The least-squares fit in relative error, up to lag n. None if it fails on lags that it was not fitted to.

    Negative covariances are refused too: they may cancel in a sum, which would leave only the fit's error.
    """
    rates = np.append(_WHITE, _FASTEST * np.exp(-_SPACING * np.arange(exponential_count(n) - 1)))
    lags = _spread_lags(float(n), 30)
    covariance = noise.autocovariance(lags)
    if covariance is None or covariance.min() < 0:
        return None
    scale = np.maximum(covariance, covariance[0] / (lags + 1) ** _SUMMABLE)
    basis = np.exp(-np.outer(lags, rates)) / scale[:, None]
    norms = np.linalg.norm(basis, axis=0)
    fitted = (lags < 30) | (np.arange(len(lags)) % 3 == (len(lags) - 1) % 3)
    weights = np.linalg.lstsq(basis[fitted] / norms, (covariance / scale)[fitted], rcond=1e-10)[0] / norms
    if np.abs(basis @ weights - covariance / scale).max() > _TOLERANCE:
        return None
    return Exponentials(rates, weights)


class Spans(NamedTuple):
    """The covariance of each block's sums, and the factors of their covariance with other blocks' sums."""

    covariance: Array  # (blocks, sums, sums)
    received: Array  # (blocks, sums, exponentials)
    emitted: Array  # the same shape
    exponents: Array  # (blocks, exponentials): the rates times the length. Products of decays near 1 would round

    def mixed(self, matrices: Array) -> "Spans":
        """The covariances of other sums, each a row of `matrices` times the present ones."""
        covariance = matrices @ self.covariance @ matrices.mT
        return Spans(covariance, matrices @ self.received, matrices @ self.emitted, self.exponents)

    def then(self, later: "Spans") -> "Spans":
        """Join each block to the one that follows it in time, adding their sums."""
        across = self.emitted @ later.received.mT
        return Spans(
            self.covariance + later.covariance + across + across.mT,
            self.received + np.exp(-self.exponents)[:, None] * later.received,
            later.emitted + np.exp(-later.exponents)[:, None] * self.emitted,
            self.exponents + later.exponents,
        )


class LongBlocks:
    """The laws of blocks of any length, for errors whose autocovariance is a sum of exponentials."""

    def __init__(self, series: Exponentials, whitening: float, sums: int) -> None:
        self.series = series
        self.whitening = whitening
        self.sums = sums

    def empty(self, blocks: int, sums: int) -> Spans:
        shape = (blocks, sums, len(self.series.rates))
        return Spans(np.zeros((blocks, sums, sums)), np.zeros(shape), np.zeros(shape), np.zeros(shape[::2]))

    def point(self, own: float, previous: float) -> Spans:
        rates, weights = self.series
        decays = np.exp(-rates)
        span = self.empty(1, self.sums)
        span.covariance[:] = weights @ (own**2 + previous**2 + 2 * own * previous * decays)
        span.received[:] = own * decays + previous
        span.emitted[:] = weights * (own + previous * decays)
        span.exponents[:] = rates
        return span

    def __call__(self, lengths: Array) -> Spans:
        return halved(lengths, self.point(1.0, -self.whitening), self.sums)


def _spans(fit: CellFit, series: Exponentials) -> tuple[Array, Spans]:
    """Each cell's class, and each class's span."""
    classes = CellClasses(fit)
    return classes.of_cell, classes.laws(LongBlocks(series, fit.whitening, classes.powers))


@vectorised
def _draw(
    shocks: Array, classes: Array, received: Array, decays: Array, roots: Array, gains: Array, out: Array
) -> None:
    """out[r, l, cell, k] from shocks[r, cell]. `memory` is what the earlier cells predict in each exponential."""
    terms = out.shape[3]
    memory = np.empty(decays.shape[1])
    for r in range(len(shocks)):
        memory[:] = 0.0
        for cell in range(len(classes)):
            label = classes[cell]
            for j in range(shocks.shape[2]):
                total = 0.0
                for e in range(len(memory)):
                    total += received[label, j, e] * memory[e]
                for k in range(shocks.shape[2]):
                    total += roots[cell, j, k] * shocks[r, cell, k]
                out[r, j // terms, cell, j % terms] = total
            for e in range(len(memory)):
                memory[e] *= decays[label, e]
            for k in range(shocks.shape[2]):
                shock = shocks[r, cell, k]
                for e in range(len(memory)):
                    memory[e] += gains[cell, k, e] * shock


class LongCellLaw:
    """The cells' moments as a linear map of standard normals: the innovations form of their covariance."""

    def __init__(self, fit: CellFit, series: Exponentials) -> None:
        self._shape = (fit.lags, len(fit.axis.centres), fit.terms)
        self._classes, spans = _spans(fit, series)
        self._received = spans.received
        self._decays = np.exp(-spans.exponents)
        self._roots = np.zeros((len(self._classes), *spans.covariance.shape[1:]))
        self._gains = np.zeros((len(self._classes), *spans.received.shape[1:]))
        self.normals = math.prod(self._shape)

        predicted = np.zeros((len(series.rates),) * 2)  # the covariance of `memory`
        for cell, label in enumerate(self._classes):
            known = spans.received[label] @ predicted
            surprise = spans.covariance[label] - known @ spans.received[label].T
            self._roots[cell], inverse = _root_and_inverse(surprise, np.diag(spans.covariance[label]))
            self._gains[cell] = gain = inverse @ (spans.emitted[label] - known * self._decays[label])
            predicted *= np.outer(self._decays[label], self._decays[label])
            predicted += gain.T @ gain

    def moments(self, streams: Array) -> Array:
        """[r, l, cell, k]: the moments drawn from each of the generator states `streams`."""
        out = np.empty((len(streams), *self._shape))
        shocks = normals_of_streams(streams, 1, self.normals).reshape(len(streams), len(self._classes), -1)
        _draw(shocks, self._classes, self._received, self._decays, self._roots, self._gains, out)
        return out


def _root_and_inverse(covariance: Array, variances: Array) -> tuple[Array, Array]:
    """R with R R' = covariance, and its inverse in the directions that are not negligible beside `variances`."""
    scales = np.sqrt(np.where(variances > 0, variances, 1))
    values, vectors = np.linalg.eigh(covariance / np.outer(scales, scales))
    kept = vectors[:, values > _NEGLIGIBLE]
    sds = np.sqrt(values[values > _NEGLIGIBLE])
    return scales[:, None] * ((kept * sds) @ kept.T), (kept / sds) @ kept.T / scales


def variances(fit: CellFit, series: Exponentials) -> Array:
    """Each estimate's variance. The errors need not be Gaussian."""
    classes, spans = _spans(fit, series)
    decays = np.exp(-spans.exponents)
    out = np.zeros(len(fit.axis.at))
    for points in chunks_of_windows(fit):
        cells, weights = cell_weights(fit, points)
        memory = np.zeros((cells.shape[1], len(series.rates)))
        for label, on_moments in zip(classes[cells], weights):
            out[points] += np.einsum("ij,ijk,ik->i", on_moments, spans.covariance[label], on_moments)
            out[points] += 2 * np.einsum("ij,ije,ie->i", on_moments, spans.received[label], memory)
            memory = decays[label] * memory + np.einsum("ij,ije->ie", on_moments, spans.emitted[label])
    return out
