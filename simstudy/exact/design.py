"""A fixed design as a function of its index, cut into runs of points on which everything is a polynomial.

Indices count from 0 and are floats, so n may pass 2^63. They are exact up to 2^53, and beyond that their
rounding is no larger than that of the positions themselves.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander

from simstudy.arrays import Array
from simstudy.models.fixed_design import FixedDesign

SMOOTH_DEGREE = 6  # a function is smooth on a run if it is a polynomial of this degree there, to rounding
ROUNDING = float(np.finfo(float).eps)

_PROBES = chebpts2(SMOOTH_DEGREE + 3)
_TO_EXCESS = np.linalg.inv(chebvander(_PROBES, SMOOTH_DEGREE + 2))[-2:]  # the two coefficients past that degree
_NOISE = 16 * ROUNDING  # of a formula's value, relative to its scale
_HARMLESS = 1e-9  # the relative roughness that may remain when a formula is too noisy to refine further
_PARTS = 8  # into which a rough run is split
_MOST_ROUGH = 2**15  # runs that are split at once
_CONTINUOUS = 1e9  # points, from which a sum's Gauss rule equals the integral's to rounding
_CHUNK = 2**12  # runs handled at once, so that temporaries stay in cache


class Runs(NamedTuple):
    """Runs of successive points, in order: each one's first index, its length, and the cell that it lies in."""

    first: Array
    length: Array
    cell: Array

    @classmethod
    def merged(cls, parts: Sequence["Runs"]) -> "Runs":
        """The runs of all the parts, in order."""
        runs = cls(*map(np.concatenate, zip(*parts)))
        return runs.take(runs.first.argsort(kind="stable"))

    def take(self, which: Array | slice) -> "Runs":
        return Runs(self.first[which], self.length[which], self.cell[which])

    def chunks(self) -> Iterator["Runs"]:
        for start in range(0, len(self.first), _CHUNK):
            yield self.take(slice(start, start + _CHUNK))

    def indices(self, v: Array) -> Array:
        """[j, run]: the index at v_j, which goes from -1 at the point before a run to 1 at its last point."""
        return self.first - 1 + np.outer((v + 1) / 2, self.length)

    def split(self) -> "Runs":
        """Cut each run into nearly equal parts."""
        ends = self.first[:, None] + np.floor(np.outer(self.length, np.arange(_PARTS + 1) / _PARTS))
        parts = Runs(ends[:, :-1].ravel(), np.diff(ends).ravel(), np.repeat(self.cell, _PARTS))
        return parts.take(parts.length > 0)

    def as_points(self, shorter_than: int) -> "Runs":
        """Cut each run of fewer than `shorter_than` points into runs of one point."""
        parts = np.where(self.length < shorter_than, self.length, 1).astype(int)
        first, length, cell = self.take(np.repeat(np.arange(len(parts)), parts))
        ranks = np.arange(len(first)) - np.repeat(parts.cumsum() - parts, parts)
        return Runs(first + ranks, np.where(length < shorter_than, 1.0, length), cell)

    def rule(self, order: int) -> tuple[Array, Array]:
        """Indices and weights [j, run] that sum any polynomial of degree below 2 `order` over each run."""
        lengths, places = np.unique(np.minimum(self.length, _CONTINUOUS), return_inverse=True)
        nodes, weights = _gauss_rules(lengths, order)
        middles = self.first + (self.length - 1) / 2
        return middles + nodes.T[:, places] * (self.length / 2), weights.T[:, places] * self.length


def _gauss_rules(lengths: Array, order: int) -> tuple[Array, Array]:
    """Gauss rules for the mean over m equally spaced points of (-1, 1), by Golub and Welsch's method.

    The recurrence is that of the discrete Chebyshev polynomials. For m <= `order` the nodes are the points.
    """
    k = np.arange(1, order)
    jacobi = np.zeros((len(lengths), order, order))
    jacobi[:, k, k - 1] = k * np.sqrt(np.maximum(1 - (k / lengths[:, None]) ** 2, 0) / (4 * k**2 - 1))
    nodes, vectors = np.linalg.eigh(jacobi)
    return nodes, vectors[:, 0] ** 2


@cache
def _interpolation(degree: int) -> tuple[Array, Array]:
    """Chebyshev nodes, and the matrix that turns values there into coefficients of powers."""
    nodes = chebpts2(degree + 1)
    return nodes, np.linalg.inv(np.vander(nodes, increasing=True))


class Design:
    """The positions x_t = F^-1(t / (n - 1)) of a fixed design, none of which is stored."""

    def __init__(self, model: FixedDesign, n: int) -> None:
        self.n = float(n)
        self.uniform = model.density is None
        self.degree = 1 if self.uniform else SMOOTH_DEGREE
        self._quantile = model.law.quantile

    def positions(self, indices: Array) -> Array:
        """The design's x at any real indices. At whole ones it is the model's own, to the last bit."""
        last = self.n - 1
        levels = np.where(indices < last, np.maximum(indices, 0) * (1 / last), 1.0)
        if self.uniform or not self._quantile:
            return levels
        return self._quantile(levels.ravel()).reshape(levels.shape)

    def counts(self, edges: Array) -> Array:
        """The number of points below each of the increasing `edges`, by bisection."""
        if self.uniform:
            guess = np.ceil(edges * (self.n - 1))
            low = np.clip(guess - 2, -1, self.n - 1)
            high = np.clip(guess + 1, 0, self.n)
        else:
            low = np.full(len(edges), -1.0)
            high = np.where(edges > 0, self.n, 0.0)
        for _ in range(min(int(np.log2((high - low).max() + 1)) + 1, 60)):
            middle = np.ceil((low + high) / 2)
            below = (self.positions(middle) < edges) & (middle < high)
            low = np.where(below, middle, low)
            high = np.where(below, high, middle)
        return np.maximum.accumulate(high)

    def runs(self, edges: Array) -> Runs:
        """The points of each cell [edges[c-1], edges[c]) as a run. The first point, which has no gap, is its own."""
        starts = np.concatenate([[0.0], self.counts(edges), [self.n]])
        cell = np.flatnonzero(np.diff(starts))
        ends = np.concatenate([[0.0, 1.0], starts[cell + 1]])
        runs = Runs(ends[:-1], np.diff(ends), np.append(cell[0], cell))
        return runs.take(runs.length > 0)

    def polynomials(self, runs: Runs, centres: Array) -> Array:
        """[run, k]: the coefficient of v^k in the distance of a run's points from their cell's centre."""
        nodes, to_powers = _interpolation(self.degree)
        return (self.positions(runs.indices(nodes)) - centres[runs.cell]).T @ to_powers.T

    def refined(self, runs: Runs, function: Callable[[Array], Array]) -> tuple[Runs, bool]:
        """The runs, split until `function` of the position is smooth on each; and whether that succeeded.

        A run that holds a kink is split until it is one point, or too small a share of its cell to matter.
        """
        if not len(runs.first):
            return runs, True
        cell_lengths = np.bincount(runs.cell, runs.length)
        scale = np.abs(function(self.positions(runs.indices(np.array([-1.0, 0.0, 1.0]))))).max()
        smooth = []
        while True:
            excess = np.concatenate([self._excess(chunk, function) for chunk in runs.chunks()])
            excess *= runs.length / cell_lengths[runs.cell]
            rough = (excess > _NOISE * scale) & (runs.length > 1)
            if not 0 < rough.sum() <= _MOST_ROUGH:
                break
            smooth.append(runs.take(~rough))
            runs = runs.take(rough).split()
        succeeded = not (excess[rough] > _HARMLESS * scale).any()
        return Runs.merged([*smooth, runs]), succeeded

    def _excess(self, runs: Runs, function: Callable[[Array], Array]) -> Array:
        """How far the function is from a polynomial on each run, beyond what rounding its argument explains."""
        values = function(self.positions(runs.indices(_PROBES)))
        slopes = np.ptp(values, axis=0) * (self.n / runs.length)
        return np.abs(_TO_EXCESS @ values).max(axis=0) - _NOISE * slopes * ((runs.first + runs.length) / self.n)
