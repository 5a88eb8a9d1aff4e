"""Exponents fitted to a risk curve, over all of its ladder or part, with their standard errors."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, stdtrit

from simstudy.arrays import Array
from simstudy.formula.order import Order
from simstudy.rates.curve import RESIDUALS, Curve

# No power law fits a real risk to better than a few percent. Sizes measured more finely than that
# weigh the same, so that piling replications on small n cannot pull the exponent towards them.
_MISFIT = 0.05
_SCATTER_LEVEL = 0.001  # scatter counts once Monte Carlo error explains it with less than this probability
_MOST_DOF = 1e6  # as good as infinite


@dataclass(frozen=True)
class Slope:
    """An estimate with a standard error, whose ratio follows Student's t law. Levels are one-sided."""

    value: float
    se: float
    dof: float

    def margin(self, level: float = 0.975) -> float:
        return float(stdtrit(max(self.dof, 1), level)) * self.se + 1e-12

    def above(self, limit: float, level: float = 0.975) -> bool:
        return self.value - self.margin(level) > limit

    def below(self, limit: float, level: float = 0.975) -> bool:
        return self.value + self.margin(level) < limit

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval."""
        margin = self.margin()
        return self.value - margin, self.value + margin

    def __sub__(self, other: "Slope") -> "Slope":
        """The difference from an independent estimate."""
        return Slope(self.value - other.value, math.hypot(self.se, other.se), min(self.dof, other.dof))


def contrast(x: Array, weights: Array) -> Array:
    """The two rows that turn log risks at the log sizes `x` into a weighted least squares level and exponent."""
    centre = weights @ x / weights.sum()
    exponent = weights * (centre - x) / (weights @ (x - centre) ** 2 or 1)
    level = weights / weights.sum() + (centre - x.mean()) * exponent
    return np.array([level, exponent])


class _Scatter(NamedTuple):
    """The variance about a smooth curve that Monte Carlo error does not explain, at unit weight."""

    variance: float = 0.0
    dof: float = np.inf


class LogLog:
    """The line through log risk against log size, once all of the claim but its power is divided out."""

    def __init__(self, curve: Curve, claim: Order) -> None:
        self.curve = curve
        self.x = np.log(curve.sizes)
        self.divided_out = claim.logs(curve.sizes)
        self.y = curve.logs - self.divided_out
        self.few = max(2, min(4, (len(self.x) + 1) // 2))  # the sizes that make the foot, or the top
        self._weights = 1 / (curve.typical + _MISFIT**2)
        self._level_row, self._exponent_row = contrast(self.x, self._weights)

    @cached_property
    def _about_line(self) -> _Scatter:
        return self._scatter(degree=1)

    @cached_property
    def _about_curve(self) -> _Scatter:
        if len(self.x) <= 3 or not self._about_line.variance:
            return self._about_line
        return min(self._about_line, self._scatter(degree=3 if len(self.x) >= 8 else 2))

    def _scatter(self, degree: int) -> _Scatter:
        dof = len(self.x) - degree - 1
        if dof < 1:
            return _Scatter()
        root = np.sqrt(self._weights)
        basis, _ = np.linalg.qr(np.vander(self.x - self.x.mean(), degree + 1) * root[:, None])
        residuals = root * self.y - basis @ (basis.T @ (root * self.y))
        covariance = self.curve.covariance * np.outer(root, root)
        seen = residuals @ residuals
        expected = np.trace(covariance) - np.trace(basis.T @ covariance @ basis)
        if expected > 0 and chdtrc(dof, dof * seen / expected) > _SCATTER_LEVEL:
            return _Scatter()
        return _Scatter(max(float(seen - expected), 0) / dof, dof)

    @property
    def is_smooth(self) -> bool:
        """Whether the scatter about a smooth curve is smaller than the Monte Carlo error."""
        return bool(self._about_curve.variance < np.median(self._weights * self.curve.typical))

    def _slope(self, row: Array, scatter: _Scatter) -> Slope:
        """The contrast `row`, with the Welch-Satterthwaite degrees of freedom."""
        curve = self.curve
        monte_carlo = max(float(row @ curve.covariance @ row), 0)
        misfit = scatter.variance * float(row**2 @ (1 / self._weights))
        if curve.paired:
            doubt = monte_carlo**2 / curve.dof[row != 0].min()
        else:
            doubt = float(np.sum((row**2 * np.diag(curve.covariance)) ** 2 / curve.dof))
        doubt += misfit**2 / scatter.dof
        variance = monte_carlo + misfit
        dof = min(variance**2 / doubt, _MOST_DOF) if doubt > 0 else _MOST_DOF
        return Slope(float(row @ self.y), variance**0.5, dof)

    def exponent(self) -> Slope:
        """The slope over the ladder, with its Monte Carlo error; or with that of the residuals, failing that."""
        if self.curve.source == RESIDUALS:
            return self._slope(self._exponent_row, self._about_line)
        return self._slope(self._exponent_row, _Scatter())

    def _row(self, start: int, stop: int | None) -> Array:
        row = np.zeros(len(self.x))
        row[start:stop] = contrast(self.x[start:stop], self._weights[start:stop])[1]
        return row

    def over(self, start: int, stop: int | None = None) -> Slope:
        """The exponent over a slice of the sizes. Its error includes any scatter beyond Monte Carlo error."""
        return self._slope(self._row(start, stop), self._about_curve)

    def share(self, start: int = 0) -> float:
        """How much of the exponent from `start` on comes from what was divided out."""
        return -float(self._row(start, None) @ self.divided_out)

    @cached_property
    def tops(self) -> list[Slope]:
        """The exponents over the last two sizes, and over ever more of them up to the ladder's upper half."""
        half = len(self.x) // 2 + 1
        counts = {round(2 * max(half / 2, 1) ** (step / 7)) for step in range(8)}
        return [self.over(-int(count)) for count in counts]

    @cached_property
    def ends(self) -> tuple[Slope, Slope]:
        """The exponents over the first few sizes and over the last few."""
        return self.over(0, self.few), self.over(-self.few)

    @cached_property
    def rise(self) -> Slope:
        """The exponent at the top of the ladder, less that at its foot."""
        return self._slope(self._row(-self.few, None) - self._row(0, self.few), self._about_curve)

    def _between(self, coarse: slice, fine: slice) -> Slope:
        """The exponent from the mean of some sizes to the mean of later ones."""
        row = np.zeros(len(self.x))
        row[coarse] += self._weights[coarse] / self._weights[coarse].sum()
        row[fine] -= self._weights[fine] / self._weights[fine].sum()
        return self._slope(row / -(row @ self.x), self._about_curve if self.curve.source == RESIDUALS else _Scatter())

    def from_coarse_end(self) -> Slope:
        """The exponent from the ladder's first quarter to its last."""
        quarter = max(round(len(self.x) / 4), 1)
        return self._between(slice(quarter), slice(-quarter, None))

    def to_fine_end(self) -> list[Slope]:
        """The exponents from some sizes of the lower half, each by itself, to the ladder's last quarter."""
        quarter = max(round(len(self.x) / 4), 1)
        starts = np.unique(np.linspace(0, len(self.x) // 2, 6).astype(int))
        return [self._between(slice(start, start + 1), slice(-quarter, None)) for start in starts]

    @cached_property
    def bends(self) -> tuple[Slope, Slope]:
        """The changes of the exponent from the ladder's first third to its second, and from that to its last.

        If every local exponent moves the same way, what a polynomial leaves over is the bend itself, and no scatter.
        """
        if len(self.x) < 4:
            return self.rise, self.rise
        moves = np.sign(np.diff(self.local_exponents()))
        scatter = _Scatter() if (moves == moves[0]).all() else self._about_curve
        ends = np.linspace(0, len(self.x) - 1, 4).round().astype(int)
        first, middle, last = (self._row(start, stop + 1) for start, stop in pairwise(ends))
        return self._slope(middle - first, scatter), self._slope(last - middle, scatter)

    def acceleration(self, level: float) -> float:
        """The exponent's last bend, if it is clear at this level, not slight, and no less than the first; or 0."""
        early, late = self.bends
        is_clear = len(self.x) > 3 and abs(late.value) > max(late.margin(level), _MISFIT)
        return late.value if is_clear and abs(late.value) >= abs(early.value) else 0.0

    def local_exponents(self) -> Array:
        """The exponents between neighbouring sizes."""
        return -np.diff(self.y) / np.diff(self.x)

    def local_errors(self) -> Array:
        """The Monte Carlo standard errors of the local exponents."""
        own = np.diag(self.curve.covariance)
        variances = own[1:] + own[:-1] - 2 * np.diag(self.curve.covariance, 1)
        return np.sqrt(np.maximum(variances, 0)) / np.diff(self.x)

    def fitted(self) -> Array:
        """The risk on the line, at each size."""
        level = self._level_row @ self.y
        exponent = self._exponent_row @ self.y
        with np.errstate(over="ignore"):
            return np.exp(level + exponent * (self.x.mean() - self.x) + self.divided_out)
