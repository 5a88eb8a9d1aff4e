"""The joint law of the cells' moments of Gaussian ARMA errors, and draws from it."""

from typing import NamedTuple

import numpy as np

from simstudy.arrays import Array
from simstudy.compiled import Terms, fused
from simstudy.exact.blocks import Blocks
from simstudy.exact.cell_classes import CellClasses
from simstudy.exact.cell_fit import CellFit
from simstudy.processes.arma import StateSpace
from simstudy.processes.bits import state_of
from simstudy.processes.normals import next_normal
from simstudy.windows.intrinsics import registers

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
def _draw(
    streams: Array, classes: Array, maps: Array, start: Array, out: Array, inputs: Terms, terms: Terms, state: Terms
) -> None:
    """Fill out[r, l, cell, k] from each stream. `inputs` has a place for a cell's normals and the state before it.

    The stream's last normals give the first state. The cells are therefore drawn from a state of 0, and the first
    state's share is then added, for as long as it lasts.
    """
    order = len(state)
    size = len(inputs) - order
    moments = size - order
    known = registers(inputs)
    vector = registers(inputs)
    for r in range(len(streams)):
        stream = state_of(streams[r])
        for k in range(len(inputs)):
            known[k] = 0.0
        for cell in range(len(classes)):
            for k in range(size):
                known[k], stream = next_normal(stream)
            for j in range(size):
                total = 0.0
                for k in range(len(inputs)):
                    total += maps[classes[cell], j, k] * known[k]
                vector[j] = total
            for j in range(moments):
                out[r, j // len(terms), cell, j % len(terms)] = vector[j]
            for k in range(order):
                known[size + k] = vector[moments + k]

        for k in range(order):
            vector[k], stream = next_normal(stream)
        for j in range(order):
            known[j] = 0.0
            for k in range(order):
                known[j] += start[j, k] * vector[k]
        for cell in range(len(classes)):
            for j in range(size):
                vector[j] = 0.0
                for k in range(order):
                    vector[j] += maps[classes[cell], j, size + k] * known[k]
            for j in range(moments):
                out[r, j // len(terms), cell, j % len(terms)] += vector[j]
            left = 0.0
            for k in range(order):
                known[k] = vector[moments + k]
                left += abs(known[k])
            if left == 0:
                break


class CellLaw(NamedTuple):
    """The cells' moments as a linear map of standard normals, one cell after another.

    Attributes:
        classes: Each cell's class.
        maps: For each class, the matrix that takes a cell's normals and the state before it to its moments
            and the state after it.
        start: A root of the state's stationary covariance.
        lags, terms: The numbers of powers of g and of u.
    """

    classes: Array
    maps: Array
    start: Array
    lags: int
    terms: int

    @classmethod
    def of(cls, fit: CellFit, space: StateSpace) -> "CellLaw":
        classes = CellClasses(fit)
        laws = classes.laws(Blocks(space, fit.whitening, classes.powers))
        step = _CHUNK_FLOATS // laws.covariance[0].size + 1
        for first in range(0, classes.count, step):
            laws.covariance[first : first + step] = square_roots(laws.covariance[first : first + step])
        maps = np.concatenate([laws.covariance, laws.loading], axis=2)
        return cls(
            classes.of_cell.astype(np.uint32), maps, square_roots(space.covariance[None])[0], fit.lags, fit.terms
        )

    @property
    def size(self) -> int:
        """The number of normals that one cell takes."""
        return self.maps.shape[1]

    @property
    def normals(self) -> int:
        """How many normals one draw takes: a row for each cell, and a last one for the first state."""
        return (len(self.classes) + 1) * self.size

    def moments(self, streams: Array) -> Array:
        """[r, l, cell, k]: the moments drawn from each of the generator states `streams`."""
        out = np.empty((len(streams), self.lags, len(self.classes), self.terms))
        lengths = (self.maps.shape[2], self.terms, len(self.start))
        _draw(streams, self.classes, self.maps, self.start, out, *[(0,) * length for length in lengths])
        return out
