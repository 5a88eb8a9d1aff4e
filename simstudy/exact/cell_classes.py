"""The laws of the cells' moments, from those of blocks.

A cell's moments are the sums of g_t^l u_t^k w_t over its points, where u is the distance from its centre and
g the gap to the previous point, both in bandwidths, and w is the whitened error. On each run of the design
g^l u^k is a polynomial in the index, so a run's moments are combinations of a block's sums.
"""

import numpy as np

from simstudy.arrays import Array
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.design import Runs
from simstudy.exact.joins import BlockLaws, J, joined_by_cell, put, substitution

_LONG = 2**16  # points, from which cells of a uniform design are compared by their shape
_ALIKE = 2.0**-27  # the relative difference in length and offset within which such cells share one law
_CHUNK_FLOATS = 2**17  # of laws that are built at once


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


class CellClasses:
    """The cells, in classes that share a law. On a uniform design, long cells differ in few ways.

    Attributes:
        of_cell: Each cell's class. Class 0 is that of the empty cells.
        count: The number of classes.
        powers: How many powers of the index carry a run's moments.
    """

    def __init__(self, fit: CellFit) -> None:
        self._fit = fit
        cells = len(fit.axis.centres)
        examples = self._examples() if fit.design.uniform else np.arange(cells)
        # Over fewer points than there are powers, a polynomial's coefficients far exceed its values, and cancel. The
        # moments' covariance is then singular too, so its root would magnify that rounding. Single points have none.
        self._runs = fit.runs.take(examples[fit.runs.cell] == fit.runs.cell).as_points(shorter_than=fit.terms)
        has_law = np.bincount(self._runs.cell, minlength=cells) > 0
        self.of_cell = (has_law.cumsum() * has_law)[examples]
        self.count = int(has_law.sum()) + 1
        self.powers = fit.terms + fit.design.degree - 1

    def _examples(self) -> Array:
        """The first cell of each cell's class, which stands for it."""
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

    def laws(self, blocks: BlockLaws[J]) -> J:
        """The law of each class's moments, given the laws of blocks with `powers` sums."""
        fit = self._fit
        laws = blocks.empty(self.count, fit.lags * fit.terms)
        cells = self._runs.cell
        step = _CHUNK_FLOATS // sum(values[0].size for values in laws) + 1
        cuts = np.unique(cells.searchsorted(cells[::step]))
        for start, stop in zip(cuts, [*cuts[1:], len(cells)]):
            runs = self._runs.take(slice(start, stop))
            of_runs = blocks(runs.length)
            if start == 0:  # the first row of the whitening matrix has no error before it
                put(of_runs, np.array([0]), blocks.point(1 + fit.whitening, 0.0))
            joined, owners = joined_by_cell(of_runs.mixed(_summands(fit, runs, self.powers)), runs.cell)
            put(laws, self.of_cell[owners], joined)
        return laws
