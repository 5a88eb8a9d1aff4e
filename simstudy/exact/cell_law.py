"""The joint law of the cells' moments of Gaussian ARMA errors, and draws from it."""

from typing import NamedTuple

import numpy as np

from simstudy.arrays import Array
from simstudy.compiled import Terms, fused
from simstudy.exact.blocks import Blocks
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.kinds import Kinds
from simstudy.processes.arma import StateSpace

_NEGLIGIBLE = 1e-13  # eigenvalues of a correlation matrix that are only rounding
_CHUNK_FLOATS = 2**17  # of covariances whose roots are taken at once


def square_roots(covariances: Array) -> Array:
    """Roots R with R R' = C: each variable's standard deviation times the symmetric root of the correlations."""
    scales = np.sqrt(np.maximum(np.einsum("cjj->cj", covariances), 0))
    divisors = np.where(scales > 0, scales, 1)
    values, vectors = np.linalg.eigh(covariances / divisors[:, :, None] / divisors[:, None, :])
    stretched = vectors * np.sqrt(np.where(values > _NEGLIGIBLE, values, 0))[:, None]
    return scales[:, :, None] * (stretched @ vectors.mT)


@fused
def _draw(shocks: Array, kinds: Array, maps: Array, start: Array, out: Array, terms: Terms, order: Terms) -> None:
    """out[r, l, cell, k] from shocks[r, cell]. A kind's map takes its cell's shocks and the state before it."""
    lags = out.shape[1]
    size = lags * len(terms) + len(order)
    state = np.empty(len(order))
    vector = np.empty(size)
    for r in range(len(shocks)):
        for j in range(len(order)):
            state[j] = 0.0
            for k in range(len(order)):
                state[j] += start[j, k] * shocks[r, len(kinds), k]
        for cell in range(len(kinds)):
            kind = kinds[cell]
            for j in range(size):
                total = 0.0
                for k in range(size):
                    total += maps[kind, j, k] * shocks[r, cell, k]
                for k in range(len(order)):
                    total += maps[kind, j, size + k] * state[k]
                vector[j] = total
            for lag in range(lags):
                for k in range(len(terms)):
                    out[r, lag, cell, k] = vector[lag * len(terms) + k]
            for k in range(len(order)):
                state[k] = vector[size - len(order) + k]


class CellLaw(NamedTuple):
    """The cells' moments as a linear map of standard normals, one cell after another.

    Attributes:
        kinds: Each cell's kind.
        maps: For each kind, the matrix that takes a cell's normals and the state before it to its moments
            and the state after it.
        start: A root of the state's stationary covariance.
        lags, terms: The numbers of powers of g and of u.
    """

    kinds: Array
    maps: Array
    start: Array
    lags: int
    terms: int

    @classmethod
    def of(cls, fit: CellFit, space: StateSpace) -> "CellLaw":
        kinds = Kinds(fit)
        laws = kinds.laws(Blocks(space, fit.whitening, kinds.powers))
        step = _CHUNK_FLOATS // laws.covariance[0].size + 1
        for first in range(0, kinds.count, step):
            laws.covariance[first : first + step] = square_roots(laws.covariance[first : first + step])
        maps = np.concatenate([laws.covariance, laws.loading], axis=2)
        return cls(kinds.of_cell.astype(np.uint32), maps, square_roots(space.covariance[None])[0], fit.lags, fit.terms)

    @property
    def normals(self) -> int:
        """How many normals one draw takes: a row for each cell, and a last one for the first state."""
        return (len(self.kinds) + 1) * self.maps.shape[1]

    def moments(self, normals: Array) -> Array:
        """[r, l, cell, k]: the moments that each row of `normals` gives."""
        out = np.empty((len(normals), self.lags, len(self.kinds), self.terms))
        shocks = normals.reshape(len(normals), -1, self.maps.shape[1])
        _draw(shocks, self.kinds, self.maps, self.start, out, (0,) * self.terms, (0,) * len(self.start))
        return out
