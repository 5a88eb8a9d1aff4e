"""The joint law of the cells' moments of Gaussian ARMA errors, and draws from it.

A cell's moments are the sums of g_t^l u_t^k w_t over its points, where u is the distance from its centre and
g the gap to the previous point, both in bandwidths, and w is the whitened error. On each run of the design
g^l u^k is a polynomial in the index, so the moments' law follows from that of a block.
"""

from typing import NamedTuple

import numpy as np

from simstudy.arrays import Array
from simstudy.compiled import Terms, fused
from simstudy.exact.blocks import Blocks, Laws, substitution
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.design import Runs
from simstudy.processes.arma import StateSpace

_NEGLIGIBLE = 1e-13  # eigenvalues of a correlation matrix that are only rounding
_LONG = 2**16  # points, from which cells of a uniform design are compared by their shape
_ALIKE = 2.0**-27  # the relative difference in length and offset within which such cells share one law
_CHUNK_FLOATS = 2**17  # of covariances that are built at once


def _product(first: Array, second: Array) -> Array:
    """Polynomials [run, k] multiplied row by row, and cut to the first's length."""
    product = first * second[:, :1]
    for k in range(1, second.shape[1]):
        product[:, k:] += first[:, :-k] * second[:, k, None]
    return product


def _summands(fit: CellFit, runs: Runs, powers: int) -> Array:
    """[run, moment, k]: the coefficient of v^k in g^l u^j. It is 0 in the two cells that no window reaches."""
    design = fit.design
    axis = fit.axis
    offsets = design.polynomials(runs, axis.centres)
    earlier = substitution(np.ones(len(offsets)), -2 / runs.length, design.degree + 1)
    gaps = np.einsum("ik,ikj->ij", offsets, np.eye(design.degree + 1) - earlier)

    single = runs.length == 1  # the design need not be smooth at such a point
    position, previous = design.positions(runs.take(single).indices(np.array([1.0, -1.0])))
    offsets[single] = gaps[single] = 0.0
    offsets[single, 0] = position - axis.centres[runs.cell[single]]
    gaps[single, 0] = position - previous

    summands = np.zeros((len(offsets), fit.lags, fit.terms, powers))
    summands[:, 0, 0, 0] = (runs.cell > 0) & (runs.cell < len(axis.edges))
    for lag in range(fit.lags):
        if lag:
            summands[:, lag, 0] = _product(summands[:, lag - 1, 0], gaps * axis.inverse)
        for j in range(1, fit.terms):
            summands[:, lag, j] = _product(summands[:, lag, j - 1], offsets * axis.inverse)
    return summands.reshape(len(offsets), -1, powers)


def _joined_by_cell(laws: Laws, cells: Array) -> tuple[Laws, Array]:
    """Join the runs of each cell, neighbours in pairs, until each cell is one block."""
    while (cells[1:] == cells[:-1]).any():
        ranks = np.arange(len(cells)) - cells.searchsorted(cells)
        kept = ranks % 2 == 0
        later = np.flatnonzero(~kept)
        laws.put(later - 1, laws.take(later - 1).then(laws.take(later)))
        laws = laws.take(kept)
        cells = cells[kept]
    return laws, cells


class Kinds:
    """The cells, sorted into kinds that share a law. On a uniform design, long cells differ in few ways.

    Attributes:
        of_cell: Each cell's kind. Kind 0 is that of the empty cells.
        count: The number of kinds.
    """

    def __init__(self, fit: CellFit) -> None:
        self._fit = fit
        cells = len(fit.axis.centres)
        examples = self._examples() if fit.design.uniform else np.arange(cells)
        self._runs = fit.runs.take(examples[fit.runs.cell] == fit.runs.cell)
        has_law = np.bincount(self._runs.cell, minlength=cells) > 0
        self.of_cell = (has_law.cumsum() * has_law)[examples]
        self.count = int(has_law.sum()) + 1
        self.powers = fit.terms + fit.design.degree - 1

    def _examples(self) -> Array:
        """For each cell, the first that is like it."""
        fit = self._fit
        examples = np.arange(len(fit.axis.centres))
        cell = fit.runs.cell
        runs = fit.runs.take((fit.runs.length >= _LONG) & (cell > cell[0]) & (cell < len(fit.axis.edges)))
        if len(runs.cell):
            offsets = fit.design.polynomials(runs, fit.axis.centres)[:, 0] * (fit.design.n / runs.length)
            shapes = np.round(np.log(runs.length) / _ALIKE) + 1j * np.round(offsets / _ALIKE)
            _, first, places = np.unique(shapes, return_index=True, return_inverse=True)
            examples[runs.cell] = runs.cell[first[places]]
        return examples

    def laws(self, space: StateSpace) -> Laws:
        """The law of each kind's moments, for errors with this state-space form."""
        fit = self._fit
        blocks = Blocks(space, fit.whitening, self.powers)
        laws = Laws.empty(self.count, fit.lags * fit.terms, blocks.order)
        cells = self._runs.cell
        step = _CHUNK_FLOATS // laws.covariance[0].size + 1
        cuts = np.unique(cells.searchsorted(cells[::step]))
        for start, stop in zip(cuts, [*cuts[1:], len(cells)]):
            runs = self._runs.take(slice(start, stop))
            of_runs = blocks(runs.length)
            if start == 0:  # the first row of the whitening matrix has no error before it
                of_runs.put(np.array([0]), blocks.point(1 + fit.whitening, 0.0))
            joined, owners = _joined_by_cell(of_runs.mixed(_summands(fit, runs, self.powers)), runs.cell)
            laws.put(self.of_cell[owners], joined)
        return laws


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
        laws = kinds.laws(space)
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
