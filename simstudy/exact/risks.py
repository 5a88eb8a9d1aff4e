"""Which studies have an exact risk, and its values on the ladder and far beyond."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators.kde import KDE
from simstudy.estimators.lpr import LPR
from simstudy.exact import fixed_design, gaussian, sticky
from simstudy.measures.losses import MISE, MSE
from simstudy.models.density import Density
from simstudy.models.fixed_design import FixedDesign
from simstudy.processes.sticky import Sticky
from simstudy.quadrature import panels
from simstudy.study.parts import Parts

_FARTHEST = 1e24
_MOST_WEIGHTS = 4 * 10**7  # over all points of one size, on a fixed design
Split = Callable[[float], tuple[float, float]]  # n -> the squared bias and the variance


def exact_risks(parts: Parts, sizes: Sequence[int]) -> dict[str, Any] | None:
    loss, model, estimator = parts.loss, parts.model, parts.estimator
    if not isinstance(loss, MSE | MISE) or loss.quantile or parts.reference or not parts.bandwidth.scheduled:
        return None
    split: Split | None = None
    if isinstance(model, FixedDesign) and parts.linear and model.noise.autocovariance(np.zeros(1)) is not None:
        split = _fixed_design(parts, parts.linear, model, loss)
    elif isinstance(model, Density) and isinstance(estimator, KDE) and model.function is None:
        process = model.process
        if process.gaussian and estimator.shape.gaussian:
            split = _gaussian(parts, model, loss)
        elif (
            isinstance(process, Sticky)
            and model.dimension == 1
            and loss.region(model) == (0, 0)
            and sizes[0] >= sticky.SMALLEST
        ):
            split = _sticky(parts, model, process, estimator)
    if split is None:
        return None

    def risks(ladder: Sequence[float]) -> list[float]:
        kept = [loss.part != "stochastic", loss.part != "bias"]
        return [float(np.dot(kept, split(n))) for n in ladder]

    exact = {"risk": risks(sizes)}
    if not (np.array(exact["risk"]) > 1e-26).any():
        return None
    if isinstance(model, Density) and loss.part != "bias":  # far out, a bias alone drowns in rounding
        far = (10.0 ** np.arange(math.floor(math.log10(max(sizes[0], 100))), math.log10(_FARTHEST) + 1)).tolist()
        exact |= {"far_sizes": far, "far_risk": curve} if (np.array(curve := risks(far)) > 0).all() else {}
    return exact


def _fixed_design(parts: Parts, estimator: LPR, model: FixedDesign, loss: MSE | MISE) -> Split:
    def split(size: float) -> tuple[float, float]:
        n = int(size)
        h, rho = parts.scheduled(n), estimator.whitening or 0.0
        grid = loss.grid(model, h, estimator.resolution)
        width = min(n, 2 * estimator.shape.reach * h * n)
        if len(grid.points) * width + n > _MOST_WEIGHTS:
            return math.nan, math.nan
        smoother = estimator.smoother(grid.points, h, x := model.design(n))
        coefficients = smoother.coefficients(estimator.derivative, rho)
        bias = smoother.apply(coefficients, model.truth(x), rho) - model.truth(grid.points, estimator.derivative)
        weights = (smoother.weights(coefficients, point, rho) for point in range(len(bias)))
        autocovariance = np.asarray(model.noise.autocovariance(np.arange(n + 2.0)))
        return float(grid.weights @ bias**2), float(grid.weights @ fixed_design.variances(weights, autocovariance))

    return split


def _gaussian(parts: Parts, model: Density, loss: MSE | MISE) -> Split:
    axes = (
        [(np.array([z]), np.ones(1)) for z in loss.point(model)]
        if isinstance(loss, MSE)
        else [panels(np.linspace(*loss.region(model), 4), 12)] * model.dimension
    )
    variance = model.process.sd**2

    def split(n: float) -> tuple[float, float]:
        h = parts.scheduled(int(n))
        log_ratios: list[Array] = [
            (z * h) ** 2 / (2 * variance * (variance + h * h)) - math.log1p(h * h / variance) / 2 for z, _ in axes
        ]
        squares = reduce(np.multiply.outer, [weights * model.law.pdf(z) ** 2 for z, weights in axes])
        return float((squares * np.expm1(reduce(np.add.outer, log_ratios)) ** 2).sum()), gaussian.variance(
            model.process, n, h, axes
        )

    return split


def _sticky(parts: Parts, model: Density, chain: Sticky, estimator: KDE) -> Split:
    def split(n: float) -> tuple[float, float]:
        h, median = parts.scheduled(int(n)), np.zeros(1)
        bias = np.asarray(model.smoothed(estimator, median, h, int(n)))[0] - model.truth(median)[0]
        return bias**2 * (abs(bias) > 1e-13 * model.truth(median)[0]), sticky.variance(chain, n, h, estimator.shape)

    return split
