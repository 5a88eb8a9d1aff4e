"""Log risk over the logs of several sizes, and slopes fitted to it with their standard errors."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from simstudy.arrays import Array
from simstudy.rates.curve import Curve
from simstudy.rates.slopes import Slope

# No sum of powers fits a real risk exactly, least of all where one term gives way to another. Each log risk is
# given this error beside its Monte Carlo error, so that many replications cannot make a slight misfit decisive.
MISFIT = 0.02

_SCATTER_LEVEL = 0.001  # of the test for scatter beyond the stated errors
_HIGHEST_DEGREE = 4  # of the polynomial about which scatter is measured
_MOST_DOF = 1e6


@dataclass(frozen=True)
class Surface:
    """The usable points of a grid.

    Attributes:
        curve: Their risks.
        x: The log of each free index's growing size, with a row for each point.
        trend: Columns that may describe the log risk better than a polynomial does, as where two terms cross.
    """

    curve: Curve
    x: Array
    trend: Array | None = None

    @property
    def y(self) -> Array:
        return self.curve.logs

    @cached_property
    def centred(self) -> Array:
        return self.x - self.x.mean(axis=0)

    @cached_property
    def levels(self) -> list[Array]:
        """The distinct values in each column of `x`."""
        return [np.unique(column) for column in self.x.T]

    @cached_property
    def weights(self) -> Array:
        """The reciprocal of each log risk's variance, smoothed over the points."""
        return 1 / (self.curve.typical + MISFIT**2 + self._scatter[0])

    @cached_property
    def _scatter(self) -> tuple[float, float]:
        """The variance about a smooth surface that stated errors do not explain, and its degrees of freedom."""
        count, indices = self.x.shape
        degrees = [d for d in range(2, _HIGHEST_DEGREE + 1) if math.comb(indices + d, d) <= min(2 * count / 3, 100)]
        bases = [_polynomials(self.centred, max(degrees, default=1))]
        if self.trend is not None and self.trend.shape[1] <= 2 * count / 3:
            bases.append(self.trend)
        return min(map(self._scatter_about, bases))

    def _scatter_about(self, basis: Array) -> tuple[float, float]:
        coefficients, _, rank, _ = np.linalg.lstsq(basis, self.y)
        dof = len(basis) - int(rank)
        if dof < 1:
            return 0.0, math.inf

        seen = float(np.sum((self.y - basis @ coefficients) ** 2)) / dof
        stated = float(np.diag(self.curve.covariance).mean())
        if seen <= stated or (stated > 0 and chdtrc(dof, dof * seen / stated) > _SCATTER_LEVEL):
            return 0.0, math.inf
        return seen - stated, dof

    def contrasts(self, columns: Array, where: Array, prior_sd: Array | None = None) -> Array | None:
        """The rows that turn values at the points `where` into weighted least squares coefficients of `columns`.

        A constant is always fitted too. A column with a finite `prior_sd` has its coefficient shrunk towards 0, as in
        ridge regression. The answer is None if the points cannot tell the columns apart.
        """
        weights = self.weights[where]
        centred = columns[where] - np.average(columns[where], axis=0, weights=weights)
        weighted = centred.T * weights
        information = weighted @ centred
        if prior_sd is not None:
            information += np.diag(prior_sd**-2.0)
        if np.linalg.eigvalsh(information)[0] <= 1e-9 * weights.sum():
            return None
        return np.linalg.solve(information, weighted)

    def slope(self, row: Array, where: Array, values: Array, misfit: float = MISFIT) -> Slope:
        """The contrast `row` of `values` at the points `where`. The values have the errors of the log risks.

        Its degrees of freedom are Welch and Satterthwaite's.
        """
        scatter, scatter_dof = self._scatter
        shares = row**2 * np.diag(self.curve.covariance)[where]
        dof = self.curve.dof[where]
        if self.curve.paired:
            simulated = max(float(row @ self.curve.covariance[np.ix_(where, where)] @ row), 0)
            unsure = simulated**2 / dof.min()
        else:
            simulated = float(shares.sum())
            unsure = float(np.sum(shares**2 / dof))

        length = float(row @ row)
        variance = simulated + (scatter + misfit**2) * length
        unsure += (scatter * length) ** 2 / scatter_dof
        total_dof = min(variance**2 / unsure, _MOST_DOF) if unsure > 0 else _MOST_DOF
        return Slope(float(row @ values[where]), math.sqrt(variance), total_dof)

    @cached_property
    def everywhere(self) -> Array:
        return np.arange(len(self.x))

    @cached_property
    def plane(self) -> Array:
        """The contrasts for the slopes of a plane through all the points, with a row for each index."""
        rows = self.contrasts(self.x, self.everywhere)
        assert rows is not None
        return rows

    def upper(self, index: int) -> Array:
        """Whether each point is in the finer half of an index's values. That half has three values, if there are."""
        levels = self.levels[index]
        start = min(len(levels) // 2, max(len(levels) - 3, 0))
        return self.x[:, index] >= levels[start]


def _polynomials(x: Array, degree: int) -> Array:
    """A column for each product of at most `degree` columns of `x`."""
    factors = np.column_stack([np.ones(len(x)), x / np.abs(x).max(axis=0)])
    choices = itertools.combinations_with_replacement(range(factors.shape[1]), degree)
    return np.column_stack([factors[:, choice].prod(axis=1) for choice in choices])
