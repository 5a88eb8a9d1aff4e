"""Exponents fitted to a risk curve, over all of its ladder or part, with their standard errors."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, stdtrit

from simstudy.analysis.curve import RESIDUALS, Curve
from simstudy.arrays import Array
from simstudy.formula.order import Order

# No power law fits a real risk to better than a few percent. Sizes measured more finely than that
# weigh the same, so that piling replications on small n cannot pull the exponent towards them.
_MISFIT = 0.05


@dataclass(frozen=True)
class Slope:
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
    def interval(self) -> list[float]:
        return [self.value - self.margin(), self.value + self.margin()]


def contrast(x: Array, weights: Array, *corrections: Array) -> Array:
    """The rows that turn log risks into weighted least squares coefficients: level, exponent, corrections."""
    root = np.sqrt(weights)
    return np.linalg.pinv(np.column_stack([np.ones(len(x)), x.mean() - x, *corrections]) * root[:, None]) * root


class Ladder:
    """Log risk against log n, once the claim's log factor is divided out."""

    def __init__(self, curve: Curve, claim: Order) -> None:
        self.curve, self.x, self.logs = curve, np.log(curve.sizes), claim.logs(curve.sizes)
        self.y, self.weights = curve.logs - self.logs, 1 / (curve.typical + _MISFIT**2)
        self.level, self.row = contrast(self.x, self.weights)
        straight = self._scatter(1)
        curved = self._scatter(3 if len(self.x) >= 8 else 2) if len(self.x) > 3 else straight
        self.scatter = min(straight, curved)
        self._around_line = straight if curve.source == RESIDUALS else (0.0, np.inf)

    def _scatter(self, degree: int) -> tuple[float, float]:
        """Variance about a polynomial that Monte Carlo error does not explain, and its degrees of freedom."""
        dof, root = len(self.x) - degree - 1, np.sqrt(self.weights)
        if dof < 1:
            return 0.0, np.inf
        basis = np.vander(self.x - self.x.mean(), degree + 1) * root[:, None]
        residual = (np.eye(len(root)) - basis @ np.linalg.pinv(basis)) * root
        seen = np.sum((residual @ self.y) ** 2)
        expected = np.trace(residual @ self.curve.covariance @ residual.T)
        if expected > 0 and chdtrc(dof, dof * seen / expected) > 0.001:
            return 0.0, np.inf
        return float(seen - expected) / dof, dof

    def _slope(self, row: Array, scatter: tuple[float, float]) -> Slope:
        curve, extra = self.curve, scatter[0] * float(row**2 @ (1 / self.weights))
        variance = max(float(row @ curve.covariance @ row), 0)
        shares = row**2 * np.diag(curve.covariance)
        unsure = variance**2 / curve.dof[row != 0].min() if curve.paired else float(np.sum(shares**2 / curve.dof))
        unsure += extra**2 / scatter[1]
        dof = min((variance + extra) ** 2 / unsure, 1e6) if unsure > 0 else 1e6
        return Slope(float(row @ self.y), (variance + extra) ** 0.5, dof)

    def exponent(self) -> Slope:
        """With the error that is reported: Monte Carlo error, or the residuals if there is nothing else."""
        return self._slope(self.row, self._around_line)

    def cautious(self) -> Slope:
        """The same, with any scatter that the Monte Carlo error does not explain."""
        return self._slope(self.row, max(self._around_line, self.scatter))

    def over(self, start: int, stop: int | None = None) -> Slope:
        row, window = np.zeros(len(self.x)), slice(start, stop)
        row[window] = contrast(self.x[window], self.weights[window])[1]
        return self._slope(row, self.scatter)

    def tops(self) -> list[Slope]:
        """Over the last two sizes, the last three, and so on up to half the ladder."""
        return [self.over(-count) for count in range(2, min(len(self.x) // 2 + 2, len(self.x)))]

    def limit(self, speed: float) -> tuple[Slope, Slope]:
        """The exponent in a fit that allows a correction c n^-speed to the log risk, and that c."""
        rows = contrast(self.x, self.weights, np.exp(-speed * (self.x - self.x[0])))
        return self._slope(rows[1], self.scatter), self._slope(rows[2], self.scatter)

    def log_share(self) -> float:
        """How much of the exponent comes from dividing out the log factor."""
        return -float(self.row @ self.logs)

    def fitted(self) -> Array:
        return np.exp(self.level @ self.y + (self.row @ self.y) * (self.x.mean() - self.x) + self.logs)
