"""Log risk over the logs of several sizes, and the curves that are read off it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simstudy.arrays import Array
from simstudy.formula.order import Order
from simstudy.rates.curve import RESIDUALS, STANDARD_ERRORS, Curve, from_summary
from simstudy.rates.slopes import Slope

# No sum of powers fits a real risk exactly, least of all where one term gives way to another. A fit weighs each log
# risk as if it had this error too, so that the points with the least noise do not decide it alone.
MISFIT = 0.02
_LEAST_SCATTER = 1e-3
_MOST_LEVELS = 12
_NEAR = 0.1  # of the distance between levels: as good as no distance


@dataclass(frozen=True)
class Surface:
    """The usable points of a grid.

    Attributes:
        curve: Their risks.
        x: The log of each free index's growing size, with a row for each point.
    """

    curve: Curve
    x: Array

    @property
    def y(self) -> Array:
        return self.curve.logs

    @cached_property
    def centred(self) -> Array:
        return self.x - self.x.mean(axis=0)

    @cached_property
    def weights(self) -> Array:
        return 1 / (self.curve.typical + MISFIT**2)

    @cached_property
    def levels(self) -> list[Array]:
        """The log sizes at which each index is read: its own, or a few of them if the points are many or scattered."""
        count, indices = self.x.shape
        levels = []
        for column in self.x.T:
            own = np.unique(column)
            is_scattered = indices > 1 and len(own) > count / 2
            most = max(round(count ** (1 / indices) / 1.5), 3) if is_scattered else _MOST_LEVELS
            levels.append(np.quantile(own, np.linspace(0, 1, min(len(own), most)), method="nearest"))
        return levels

    def regress(self, values: Array, columns: Array, prior_sd: Array) -> tuple[Array, Array]:
        """The weighted least squares coefficients of `columns`, under normal priors, and their covariance.

        The values have the errors of the log risks, and any scatter about the fit that those do not explain.
        """
        weighted = columns.T * self.weights
        inverse = np.linalg.inv(weighted @ columns + np.diag(prior_sd**-2.0))
        rows = inverse @ weighted
        coefficients = rows @ values
        spare = self.weights * (1 - np.einsum("ij,ji->i", columns, rows))
        excess = self.weights @ (values - columns @ coefficients) ** 2 - spare @ np.diag(self.curve.covariance)
        scatter = max(excess, 0) / max(spare.sum(), self.weights.min())
        from_priors = inverse / prior_sd**2 @ inverse
        return coefficients, rows @ self.curve.covariance @ rows.T + scatter * rows @ rows.T + from_priors

    def exponents(self, logs: Array) -> list[Slope]:
        """The exponent of each index in a plane through `logs`, which have the errors of the log risks."""
        design = np.column_stack([np.ones(len(logs)), -self.centred])
        root = np.sqrt(self.weights)
        rows = np.linalg.pinv(root[:, None] * design) * root
        covariance, dof = self.curve.covariance, min(self.curve.dof.sum() / 2, 1e6)
        if self.curve.source == RESIDUALS:
            dof = max(len(logs) - len(rows), 1)
            covariance = np.eye(len(logs)) * np.sum((logs - design @ rows @ logs) ** 2) / dof
        return [Slope(float(row @ logs), max(float(row @ covariance @ row), 0) ** 0.5, dof) for row in rows[1:]]

    def covariance_of(self, values: Array) -> Array:
        """That of the log risks; or, if they have no errors, the scatter of `values` about a quadratic surface."""
        if self.curve.source != RESIDUALS:
            return self.curve.covariance
        factors = np.column_stack([np.ones(len(values)), self.centred])
        basis = (factors[:, :, None] * factors[:, None]).reshape(len(values), -1)
        coefficients, _, rank, _ = np.linalg.lstsq(basis, values)
        scatter = np.sum((values - basis @ coefficients) ** 2) / (len(values) - rank) if len(values) > rank else 1
        return (scatter + _LEAST_SCATTER**2) * np.eye(len(values))

    def interpolation(self, targets: Array) -> Array:
        """The rows that give values at `targets`, by moving least squares. It is exact at the points, and on planes."""
        offsets = (self.x - targets[:, None]) / self.steps
        nearness = (np.sum(offsets**2, axis=2) + 1e-3) ** -4
        design = np.concatenate([np.ones((*nearness.shape, 1)), offsets], axis=2)
        weighted = design.mT * nearness[:, None]
        return (np.linalg.pinv(weighted @ design) @ weighted)[:, 0]

    def surrounds(self, targets: Array) -> Array:
        """Whether each target has a point that is no finer in any index, and one that is no coarser."""
        offsets = (self.x - targets[:, None]) / self.steps
        return np.all(offsets <= _NEAR, axis=2).any(axis=1) & np.all(offsets >= -_NEAR, axis=2).any(axis=1)

    @cached_property
    def steps(self) -> Array:
        """The mean distance between neighbouring levels of each index."""
        return np.array([np.diff(levels).mean() for levels in self.levels])

    def ladder(self, levels: Array, log_ratio: Array, covariance: Array, order: Order) -> Curve:
        """The curve of a risk that has this ratio to a bound of this `order`, at the log sizes `levels`."""
        sizes = np.exp(levels + 1e-12 * (levels - levels[0]))  # so that a span of 4 is not rounded to less
        return replace(
            from_summary(sizes, np.ones(len(levels))),
            logs=log_ratio + order.logs(sizes) - order.exponent * levels,
            covariance=covariance,
            typical=np.diag(covariance),
            dof=np.full(len(levels), np.median(self.curve.dof)),
            source=STANDARD_ERRORS,
        )
