"""Which studies have an exact risk, and its values on the ladder and far beyond."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators.base import Estimator, KernelEstimator
from simstudy.estimators.kde import KDE
from simstudy.estimators.lpr import LPR
from simstudy.exact import exchangeable, gaussian, long_memory, sticky
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.cell_law import CellLaw
from simstudy.exact.expectation import expected
from simstudy.exact.pairs import Schedule, is_shipped, linear_form, memory_of
from simstudy.exact.weights import variances_by_cells, variances_by_points
from simstudy.losses.losses import MISE, MSE, Given
from simstudy.models.base import Model
from simstudy.models.density import Density
from simstudy.models.fixed_design import FixedDesign
from simstudy.models.regression import Regression
from simstudy.processes.sticky import Sticky
from simstudy.quadrature import panels
from simstudy.rates.record import ExactRisks

_FAR_DECADES = 24  # a formula that needs no grid is followed to n = 1e24
_MOST_WEIGHTS = 4 * 10**7  # over all points of one size, where each observation's weight is needed
_VANISHING = 1e-26  # a squared error that is only rounding
_BIAS_ROUNDING = 1e-13  # relative to the density, of a bias that comes from quadrature


class Split(NamedTuple):
    """The two parts of a mean squared error."""

    squared_bias: float
    variance: float

    @classmethod
    def integrated(cls, weights: Array, bias: Array, variances: Array) -> "Split":
        return cls(float(weights @ bias**2), float(weights @ variances))

    def risk(self, part: str | None) -> float:
        """The part that a loss keeps, or the whole."""
        if part == "bias":
            return self.squared_bias
        if part == "stochastic":
            return self.variance
        return self.squared_bias + self.variance


Formula = Callable[[int, float], Split]  # from n and the bandwidth


def risks(
    model: Model, estimator: Estimator, loss: Given, schedule: Schedule, sizes: Sequence[int]
) -> ExactRisks | None:
    """The mean squared error, or its integral, at each of `sizes`; None if no formula gives it."""
    if not isinstance(loss, MSE | MISE) or loss.quantile or not is_shipped(model, estimator, loss):
        return None
    formula = _formula(model, estimator, loss, sizes[0])
    if formula is None:
        return None

    def along(ladder: Sequence[int]) -> list[float]:
        return [float(formula(n, schedule(n)).risk(loss.part)) for n in ladder]

    risk = along(sizes)
    if not any(value > _VANISHING for value in risk):
        return None
    if isinstance(model, FixedDesign) or loss.part == "bias":  # far out, a bias alone drowns in rounding
        return ExactRisks(risk)
    first_decade = math.floor(math.log10(max(sizes[0], 100)))
    far_sizes = [10**decade for decade in range(first_decade, _FAR_DECADES + 1)]
    far_risk = along(far_sizes)
    if not all(value > 0 for value in far_risk):
        return ExactRisks(risk)
    return ExactRisks(risk, [float(n) for n in far_sizes], far_risk)


def sticky_at_median(model: Model, estimator: Estimator, loss: Given) -> Sticky | None:
    """The chain, if the study is of the mean squared error of the density estimate at a sticky chain's median."""
    if not (isinstance(model, Density) and isinstance(estimator, KDE) and isinstance(model.process, Sticky)):
        return None
    if model.function is not None or model.dimension > 1:
        return None
    if not isinstance(loss, MSE) or loss.quantile or loss.region(model) != (0, 0):
        return None
    return model.process


def _formula(model: Model, estimator: Estimator, loss: MSE | MISE, smallest: int) -> Formula | None:
    if isinstance(model, FixedDesign):
        linear = linear_form(model, estimator)
        if linear is None or model.noise.autocovariance(np.zeros(1)) is None:
            return None
        return partial(_fixed_design, model, linear, loss)
    if isinstance(loss, MSE) and not loss.part and exchangeable.applies(model, estimator):
        assert isinstance(model, Regression) and isinstance(estimator, KernelEstimator)
        return partial(_local_mean, model, estimator, loss)
    if not isinstance(model, Density) or not isinstance(estimator, KDE) or model.function is not None:
        return None
    if model.process.gaussian and estimator.shape.gaussian:
        return partial(_gaussian, model, loss)
    chain = sticky_at_median(model, estimator, loss)
    if chain and smallest >= sticky.SMALLEST:
        return partial(_sticky, model, chain, estimator)
    return None


def _fixed_design(model: FixedDesign, estimator: LPR, loss: MSE | MISE, n: int, bandwidth: float) -> Split:
    """The risk on a fixed design: by cells if the errors allow, else by each observation's weight; NaN if too many."""
    grid = loss.grid(model, bandwidth, estimator.resolution)
    memory = memory_of(model.noise, n)
    if memory and (fit := CellFit(model, estimator, grid.points, bandwidth, n)).usable:
        if isinstance(memory, long_memory.Exponentials):
            variances = long_memory.variances(fit, memory)
        else:
            variances = variances_by_cells(fit, CellLaw.of(fit, memory))
        return Split.integrated(grid.weights, fit.bias, variances)

    window = min(n, 2 * estimator.shape.reach * bandwidth * n)
    if len(grid.points) * window + n > _MOST_WEIGHTS:
        return Split(math.nan, math.nan)
    x = model.design(n)
    rho = estimator.whitening or 0.0
    smoother = estimator.smoother(grid.points, bandwidth, x)
    coefficients = smoother.coefficients(estimator.derivative, rho)
    bias = smoother.apply(coefficients, model.truth(x), rho) - model.truth(grid.points, estimator.derivative)
    weights = (smoother.weights(coefficients, point, rho) for point in range(len(bias)))
    autocovariance = np.asarray(model.noise.autocovariance(np.arange(n + 2.0)))
    return Split.integrated(grid.weights, bias, variances_by_points(weights, autocovariance))


def _local_mean(model: Regression, estimator: KernelEstimator, loss: MSE, n: int, bandwidth: float) -> Split:
    """The formula gives only the whole, which stands in the variance's place."""
    (at,) = loss.point(model)
    return Split(0.0, exchangeable.risk(model, estimator.shape, at, n, bandwidth))


def _gaussian(model: Density, loss: MSE | MISE, n: int, bandwidth: float) -> Split:
    """A normal density smoothed by a normal kernel is the normal density of variance sd^2 + h^2."""
    axes: list[tuple[Array, Array]]
    if isinstance(loss, MSE):
        axes = [(np.array([z]), np.ones(1)) for z in loss.point(model)]
    else:
        axes = [panels(np.linspace(*loss.region(model), 4), 12)] * model.dimension
    variance = model.process.sd**2
    smoothed = variance + bandwidth**2
    log_flattening = math.log1p(bandwidth**2 / variance) / 2
    log_ratios = [(z * bandwidth) ** 2 / (2 * variance * smoothed) - log_flattening for z, _ in axes]
    squares = reduce(np.multiply.outer, [weights * model.law.pdf(z) ** 2 for z, weights in axes])
    squared_bias = (squares * np.expm1(reduce(np.add.outer, log_ratios)) ** 2).sum()
    return Split(squared_bias, gaussian.variance(model.process, float(n), bandwidth, axes))


def _sticky(model: Density, chain: Sticky, estimator: KDE, n: int, bandwidth: float) -> Split:
    median = np.zeros(1)
    truth = model.truth(median)[0]
    bias = np.asarray(expected(model, estimator, median, bandwidth, n))[0] - truth
    if abs(bias) <= _BIAS_ROUNDING * truth:
        bias = 0.0
    return Split(bias**2, sticky.variance(chain, float(n), bandwidth, estimator.shape))
