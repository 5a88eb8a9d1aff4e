"""Least-squares cross-validation that leaves out blocks of neighbours in time (hv-block, after Racine 2000)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import SFC64, Generator

from simstudy import limits
from simstudy.arrays import Array, product_points, readonly
from simstudy.compiled import fused
from simstudy.errors import require, require_count
from simstudy.estimators.bandwidth import Bandwidth, Context, RuleOfThumb, usual_order
from simstudy.estimators.folds import FOLDS, Folds
from simstudy.estimators.spread import thinned
from simstudy.estimators.ties import are_tied, rounding_steps
from simstudy.windows.cells import increasing
from simstudy.windows.intrinsics import registers

if TYPE_CHECKING:
    from simstudy.estimators.base import CurveEstimator

_STEP = math.log(2) / 2  # between candidates, in log h
_COARSE = range(-8, 5, 2)  # the first candidates, in steps from the rule of thumb: 1/16 to 4 times it
_SCORED = [0.01, 0.99]  # the quantiles between which the fit is scored; beyond them a few points would rule
_MOST_POINTS = 2e5  # of the grid from which a fit is read


@fused
def _fold_total(fit: Array, shape: tuple, low: Array, high: Array, x: Array, y: Array, stand_in: float) -> float:
    """The sum of (y - fit)^2, or of the fit if y is empty, over the points x that lie from `low` up to `high`.

    The fit is a flattened grid of that `shape`, and is read by multilinear interpolation.
    """
    dimension = len(shape)
    places = registers(shape)
    total = 0.0
    for i in range(len(x)):
        inside = True
        for axis in range(dimension):
            share = (x[i, axis] - low[axis]) / (high[axis] - low[axis])
            inside &= (share >= 0) & (share < 1)
            places[axis] = share * (shape[axis] - 1)
        if not inside:
            continue
        value = 0.0
        for corner in range(1 << dimension):
            index = 0
            weight = 1.0
            for axis in range(dimension):
                below = min(int(places[axis]), shape[axis] - 2)
                upper = (corner >> axis) & 1
                index = index * shape[axis] + below + upper
                weight *= places[axis] - below if upper else 1 - (places[axis] - below)
            value += weight * fit[np.uint64(index)]
        if not len(y):
            total += value
        else:
            total += (y[i] - (stand_in if math.isnan(value) else value)) ** 2
    return total


class _Score:
    """The cross-validation score of a bandwidth, over the box from `low` to `high`.

    For a regression it is the sum of squared errors of prediction. Where the fit is undefined, the overall
    mean stands in and pays for it. For a density it is the integral of f^2, less twice the mean of f.
    """

    def __init__(self, context: Context, folds: Folds, low: Array, high: Array) -> None:
        self.context = context
        self.estimator = context.estimator.plain
        self.folds = folds
        self.low = low
        self.high = high

    def __call__(self, bandwidth: float) -> float:
        axes = self._axes(bandwidth)
        widths = self.context.widths(bandwidth, self.context.n)
        fits = self.estimator.left_out_fits(product_points(axes), widths, self.folds)
        shape = tuple(len(axis) for axis in axes)
        total = sum(self._total(fold, fit, shape) for fold, fit in enumerate(fits))
        if self.folds.y is not None:
            return total
        integral = np.square(fits).mean(axis=0).reshape(shape)
        for axis in axes:
            integral = np.trapezoid(integral, axis, axis=0)
        scored = sum(len(x) for x, _ in self.folds.scored)
        return float(integral) - 2 * total / scored

    def _axes(self, bandwidth: float) -> list[Array]:
        dimension = self.context.dimension
        per_bandwidth = 8 if dimension == 1 else 3
        steps = np.ceil((self.high - self.low) / bandwidth * per_bandwidth)
        counts = np.clip(steps, 8, int(_MOST_POINTS ** (1 / dimension))).astype(int) + 1
        return list(map(np.linspace, self.low, self.high, counts))

    def _total(self, fold: int, fit: Array, shape: tuple[int, ...]) -> float:
        x, y = self.folds.scored[fold]
        points = readonly(x.reshape(-1, len(shape)))
        if y is None:
            return _fold_total(readonly(fit), shape, self.low, self.high, points, readonly(np.empty(0)), 0.0)
        stand_in = self.folds.rest_means[fold]
        return _fold_total(readonly(fit), shape, self.low, self.high, points, readonly(y.ravel()), stand_in)


def _minimise(score: Callable[[float], float]) -> float:
    """The minimum, in steps: the best of a coarse grid and its two neighbours, then the vertex of a parabola."""
    scores = {k: score(k) for k in _COARSE}
    best = min(scores, key=scores.__getitem__)
    scores |= {k: score(k) for k in (best - 1, best + 1)}
    best = min(scores, key=scores.__getitem__)
    before = scores.get(best - 1, math.nan) - scores[best]
    after = scores.get(best + 1, math.nan) - scores[best]
    if before + after > 0:
        return best + (before - after) / (before + after) / 2
    return best


@dataclass(frozen=True, kw_only=True)
class CrossValidation(Bandwidth):
    """Least-squares cross-validation for dependent data, at O(n) a candidate.

    Each of four folds is predicted from the others, over the central 98% of each coordinate. The best
    bandwidth is then rescaled from 3/4 of the data to all of it.

    Rounded data would draw it towards 0. A density's are therefore spread evenly over their rounding step
    first, and the bandwidth is kept wide enough to bridge that step. Other ties are refused if they
    make it collapse.

    Args:
        block: No scored point is within this many steps in time of a point of the fit. None is log n.
    """

    block: int | None = None

    option = "cv"
    random = True

    def __post_init__(self) -> None:
        if self.block is not None:
            require_count("block", self.block, 0, limits.SIZE)

    def check(self, estimator: "CurveEstimator") -> None:
        require(not estimator.plain.target, "bandwidth", "= cv cannot score a derivative.")

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        require(context.n >= FOLDS, "bandwidth", f"= cv needs at least {FOLDS} observations in time.")
        start = RuleOfThumb().value(context, x, y)
        rng = Generator(SFC64(0))  # the same data always give the same bandwidth
        points = x.reshape(-1, context.dimension)
        if y is None and increasing(readonly(points[:, 0]), False):  # their order is then not that of time
            points = rng.permutation(points)

        steps = {axis: rounding_steps(column) for axis, column in enumerate(points.T) if are_tied(column)}
        if y is None and steps:
            points = points.copy()
            for axis, step in steps.items():
                points[:, axis] += step * rng.uniform(-0.5, 0.5, len(points))

        low, high = np.quantile(thinned(points), _SCORED, axis=0)
        if not (high > low).all():
            return start
        time_axis = x.ndim - 1 if context.dimension == 1 else x.ndim - 2
        score = _Score(context, Folds(points.reshape(x.shape), y, time_axis, self._block(context.n)), low, high)
        best = _minimise(lambda k: score(start * math.exp(k * _STEP)))

        collapsed = y is None and steps and best < _COARSE[0] + 1
        problem = "= cv collapses, because the data hold tied values. Use rule_of_thumb, or give a number."
        require(not collapsed, "bandwidth", problem)
        to_all_data = float(usual_order(score.estimator, context.dimension).at(FOLDS / (FOLDS - 1)))
        return max(start * math.exp(best * _STEP) * to_all_data, _spanning(context, list(steps.values())))

    def _block(self, n: int) -> int:
        wanted = round(math.log(n)) if self.block is None else self.block
        return min(wanted, n // (4 * FOLDS))  # each fold needs a whole stretch


def _spanning(context: Context, steps: list[Array]) -> float:
    """The smallest bandwidth that bridges the rounding steps. Below it, an estimate is a row of spikes."""
    step = max((float(np.median(each)) for each in steps), default=0.0)
    return step * (0.5 if context.estimator.shape.gaussian else 1.25)
