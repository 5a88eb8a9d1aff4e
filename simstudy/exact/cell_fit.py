"""A local polynomial fit on a fixed design, at a cost that depends on the windows and not on n.

The design's moments and the noise-free sums are sums of smooth functions over runs of points, so a Gauss rule
for sums gives them to rounding error.
"""

import math
from functools import cached_property

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.estimators.lpr import LPR
from simstudy.exact.design import ROUNDING, SMOOTH_DEGREE, Design, Runs
from simstudy.ladder import show
from simstudy.models.fixed_design import FixedDesign
from simstudy.windows.scan import weak_windows
from simstudy.windows.solve import derivative_rows, hankel, row_products
from simstudy.windows.whitening import lag_matrices, whitened_gram
from simstudy.windows.windows import Axis, Windows

LONGEST_PATH = 2**34  # no design beyond this fits in memory. Up to it, the cells are exactly those of a path
NARROWEST = 1e-10  # the bandwidth below which floats no longer resolve a window on [0, 1] to a millionth

_SLIVER = 4 * ROUNDING  # two edges this close are one edge, rounded in two ways
_LEAST_SHARE = 1e-13  # a window spans at least this share of its last index, or floats cannot place its points
_SAFETY = 32  # roundings that a window's sum may gather
_DOUBTFUL = 1e-3  # the share of the bias that may be rounding, before a Taylor series is tried
_TRUNCATION = 1000  # times h^2: the share from which that series is the better of the two
_TAYLOR_TERMS = 2  # of the bias; by symmetry, the first may vanish


def check_bandwidth(bandwidth: float, n: int) -> None:
    """Refuse a window that is too narrow for sums, at a size that paths cannot reach."""
    problem = f"is {bandwidth:.3g} at n = {show(n)}, and floating point resolves no window below {NARROWEST:g}."
    require(bandwidth >= NARROWEST or n <= LONGEST_PATH, "bandwidth", problem)


def _add_moments(moments: Array, cells: Array, u: Array, gaps: Array, weights: Array) -> None:
    """Add to moments[l, cell, k] the sums of weights g^l u^k over the nodes [j, run] of that cell's runs."""
    lags, _, terms = moments.shape
    of_runs = np.empty((lags, terms, len(cells)))
    for lag in range(lags):
        values = weights * gaps**lag
        for k in range(terms):
            values.sum(axis=0, out=of_runs[lag, k])
            values *= u
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    moments[:, cells[starts]] += np.add.reduceat(of_runs, starts, axis=2).mT


def estimates_from(moments: Array, axis: Axis, coefficients: Array) -> Array:
    """[r, i]: the estimates that the cell moments [r, l, cell, k] give, under a `CellFit`'s axis and coefficients."""
    sums = axis.combine(moments.reshape(-1, *moments.shape[2:]), coefficients.shape[2])
    products = row_products(coefficients.reshape(-1, sums.shape[2]), sums.reshape(-1, sums.shape[2]))
    by_lag = products.reshape(len(moments), len(coefficients), -1)
    return by_lag[:, 0] if len(coefficients) == 1 else by_lag.sum(axis=1)


class CellFit:
    """LPR or GLPR around the increasing points `at`, as a linear map of the cells' moments.

    Attributes:
        runs: The design in runs, on each of which it is a polynomial in the index.
        lags, terms: The numbers of powers of the gap, and of the distance, among a cell's moments.
        coefficients: [l, i, j] is what the sum of g^l (Py) K(u) u^j over window i adds to its estimate.
        usable: False if a path is both possible and more accurate: where a window barely determines its fit,
            or the truth is too rough to resolve.

    Raises:
        InputError: If neither a path nor the cells can give the fit.
    """

    def __init__(self, model: FixedDesign, estimator: LPR, at: Array, bandwidth: float, n: int) -> None:
        self.model = model
        self.estimator = estimator
        self.bandwidth = bandwidth
        self.whitening = estimator.whitening or 0.0
        self.design = Design(model, n)
        self._far = n > LONGEST_PATH
        check_bandwidth(bandwidth, n)
        self._windows = Windows(at, bandwidth, estimator.shape, sliver=_SLIVER if self._far else 0.0)
        self.axis = self._windows.axes[0]
        resolved = self._cut()
        require(resolved or not self._far, "model", f"has a formula too rough to be summed at n = {show(n)}.")

        size = estimator.degree + 1
        self._gap_powers = self._count_gap_powers()
        self.lags = min(self._gap_powers, size)
        self.terms = self._windows.terms(size)
        gap_sums, self._responses = self._window_sums(estimator.degree)
        self._counts = self._count_points()
        _, fragile = weak_windows(gap_sums[0], self._counts, estimator.shape, estimator.degree, n)
        self.usable = self._far or (resolved and not len(fragile))

        self._rows = derivative_rows(self._gram(gap_sums), estimator.derivative, bandwidth)
        self._rows[self._counts == 0] = np.nan
        self.coefficients = self._rows @ lag_matrices(estimator.degree, self.whitening)[: self.lags]

    def _cut(self) -> bool:
        """Cut the design into runs, and say whether it and the truth are smooth on all that a window reaches."""
        self.runs = self.design.runs(self.axis.edges)
        reached = (self.runs.cell > 0) & (self.runs.cell < len(self.axis.edges))
        inner = self.runs.take(reached)
        design_is_smooth = True
        if not self.design.uniform:
            inner, design_is_smooth = self.design.refined(inner, np.asarray)
            self.runs = Runs.merged([inner, self.runs.take(~reached)])
        self._smooth_runs, truth_is_smooth = self.design.refined(inner, self.model.truth)
        return design_is_smooth and truth_is_smooth

    def _count_points(self) -> Array:
        """The number of points in each window. Far out, one too sparse for floats to place them is refused."""
        before = np.append(0.0, np.bincount(self.runs.cell, self.runs.length, len(self.axis.centres)).cumsum())
        first, _, end = before[self.axis.bounds]
        counts = end - first
        placed = (counts == 0) | (counts > _LEAST_SHARE * end)
        require(placed.all() or not self._far, "model.density", "is too small for such narrow windows.")
        return counts

    def _count_gap_powers(self) -> int:
        """How many powers of the gap enter. Far out, the higher ones are below rounding."""
        every = 2 * (self.estimator.degree + _TAYLOR_TERMS) + 1
        if not self.whitening:
            return 1
        if not self._far:
            return every
        runs = self._smooth_runs
        spans = np.diff(self.design.positions(runs.indices(np.array([-1.0, 1.0]))), axis=0)
        relative_gap = (spans / runs.length).max(initial=0) / self.bandwidth / (1 - self.whitening)
        return int((min(relative_gap, 1.0) ** np.arange(every) > ROUNDING).sum())

    def _window_sums(self, degree: int) -> tuple[Array, Array]:
        """[l, i, j]: the sums over window i of g^l K(u) u^j, for a fit of `degree`; and those times the truth.

        Both use the same nodes, so that the nodes' rounding cancels from the bias.
        """
        powers = 2 * degree + 1
        cells = len(self.axis.centres)
        design = np.zeros((min(self._gap_powers, powers), cells, self._windows.terms(powers)))
        response = np.zeros((self.lags, cells, self.terms))
        for runs in self._smooth_runs.chunks():
            indices, weights = runs.rule((design.shape[2] + SMOOTH_DEGREE + 1) // 2)
            x = self.design.positions(indices)
            previous = self.design.positions(indices - 1) if self.whitening else x
            u = (x - self.axis.centres[runs.cell]) * self.axis.inverse
            gaps = (x - previous) * self.axis.inverse
            _add_moments(design, runs.cell, u, gaps, weights)
            _add_moments(response, runs.cell, u, gaps, weights * self._whitened_truth(x, previous, runs.first == 0))
        return self.axis.combine(design, powers), self.axis.combine(response, self.estimator.degree + 1)

    def _whitened_truth(self, x: Array, previous: Array, first: Array) -> Array:
        """m(x_t) - rho m(x_(t-1)); at the first point, (1 + rho) m(x_t)."""
        values = self.model.truth(x)
        if self.whitening:
            values -= np.where(first, -self.whitening, self.whitening) * self.model.truth(previous)
        return values

    def _gram(self, gap_sums: Array) -> Array:
        """X'P'WPX for each window. The powers of the gap that were left out count as 0."""
        powers = gap_sums.shape[2]
        if not self.whitening:
            return hankel(gap_sums[0], powers // 2 + 1)
        every = np.pad(gap_sums, ((0, powers - len(gap_sums)), (0, 0), (0, 0)))
        first_u = (self.design.positions(np.zeros(1)) - self.axis.at) / self.bandwidth
        return whitened_gram(every, self.whitening, self.estimator.shape, first_u)

    @cached_property
    def truth(self) -> Array:
        """What is estimated, at each point."""
        return self.model.truth(self.axis.at, self.estimator.derivative)

    @cached_property
    def bias(self) -> Array:
        """The estimate from noise-free responses, less the truth.

        That difference cancels, the more so for a high derivative. Where it nears its own rounding error,
        a Taylor series takes its place, provided that the two agree to within that error.
        """
        direct = np.einsum("lij,lij->i", self.coefficients, self._responses) - self.truth
        rounding = self._rounding()
        allowed = np.clip(_TRUNCATION * self.bandwidth**_TAYLOR_TERMS, _DOUBTFUL, 1)
        if not rounding.max() > allowed * np.abs(direct).max():
            return direct
        series = self._taylor_bias()
        bias = np.where(np.abs(direct) <= rounding, 0.0, direct)
        return np.where(np.abs(series - direct) <= rounding, series, bias)

    def _rounding(self) -> Array:
        """A bound on each estimate's rounding error, from that of the truth's values and of their arguments."""
        x = self.design.positions(self._smooth_runs.indices(np.array([-1.0, 1.0])))
        values = self.model.truth(x)
        scale = np.abs(values).max(initial=0)
        if x.size and np.ptp(x) > 0:
            scale += x.max() * np.ptp(values) / np.ptp(x)
        share = 1 / self.estimator.shape.reach  # of a window's points, that carry weight
        return _SAFETY * ROUNDING * scale * share * self._counts * np.abs(self.coefficients[0]).sum(axis=1)

    def _taylor_bias(self) -> Array:
        """The sum over k > p of m^(k)(a) h^k / k! times the fit's response to u^k."""
        size = self.estimator.degree + 1
        gram = self._gram(self._window_sums(self.estimator.degree + _TAYLOR_TERMS)[0])
        bias = np.zeros(len(self.axis.at))
        with np.errstate(invalid="ignore"):  # a derivative may be infinite at a kink
            for k in range(size, size + _TAYLOR_TERMS):
                response = np.einsum("ij,ij->i", self._rows, gram[:, :size, k])
                bias += self.model.truth(self.axis.at, k) * self.bandwidth**k / math.factorial(k) * response
        return bias
