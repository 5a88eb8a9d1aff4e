"""Cross-validation that leaves out a block of neighbours in time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
from numba import njit

from simstudy import limits
from simstudy.arrays import FUSED, Array, product_points
from simstudy.errors import require, require_count
from simstudy.estimators.bandwidth import Bandwidth, Context, RuleOfThumb, usual_order

if TYPE_CHECKING:
    from simstudy.estimators.base import CurveEstimator

_FOLDS = 4
_STEP = math.log(2) / 2  # between candidates, in log h


@njit(**FUSED)
def _interpolate(table: Array, shape: Array, positions: Array) -> Array:
    """Multilinear interpolation in a flattened grid, at positions scaled to [0, 1) on each axis."""
    out = np.zeros(len(positions))
    for i in range(len(positions)):
        for corner in range(1 << len(shape)):
            index, weight = 0, 1.0
            for axis in range(len(shape)):
                place, upper = positions[i, axis] * (shape[axis] - 1), (corner >> axis) & 1
                index = index * shape[axis] + int(place) + upper
                weight *= place - int(place) if upper else 1 - (place - int(place))
            out[i] += weight * table[index]
    return out


@dataclass(frozen=True, kw_only=True)
class CrossValidation(Bandwidth):
    """Least-squares cross-validation for dependent data, at O(n) a candidate.

    Time is cut into stretches, which are dealt to four folds. A fold's stretches are left out of the
    fit, and only their middles are scored, so each scored point is more than `block` steps from any
    point of the fit. `block` is log n by default. The scores cover the central 98% of each coordinate
    and read the fit from a grid tied to h. The result is rescaled from 3/4 of the data to all of it.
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
        n, d, estimator = context.n, context.dimension, context.estimator.plain
        block = min(round(math.log(n)) if self.block is None else self.block, n // (4 * _FOLDS))
        stretch, step = np.divmod(np.arange(n), max(4 * block, 1))
        middle, time_axis = (block <= step) & (step < max(3 * block, 1)), x.ndim - 1 - (d > 1)
        points = x.reshape(-1, d)
        low, high = np.quantile(points[:: len(points) // 2**15 | 1], [0.01, 0.99], axis=0)
        start = RuleOfThumb().value(context, x, y)
        if not (high > low).all():
            return start

        def at_times(times: Array) -> tuple[Array, Array | None]:
            return x.compress(times, time_axis), None if y is None else y.compress(times, time_axis)

        folds, scored = [], 0
        for fold in range(_FOLDS):
            test_x, test_y = at_times((stretch % _FOLDS == fold) & middle)
            positions = (test_x.reshape(-1, d) - low) / (high - low)
            inside = ((positions >= 0) & (positions < 1)).all(axis=1)
            folds.append(
                (
                    at_times(stretch % _FOLDS != fold),
                    positions[inside],
                    None if test_y is None else test_y.ravel()[inside],
                )
            )
            scored += len(positions)

        def score(h: float) -> float:
            shape = np.clip(np.ceil((high - low) / h * (8 if d == 1 else 3)), 8, int(2e5 ** (1 / d))).astype(int) + 1
            axes = list(map(np.linspace, low, high, shape))
            estimate, total = estimator.prepare(product_points(axes), context.widths(h, n)), 0.0
            for training, positions, responses in folds:
                fit = estimate(*training)
                predicted = _interpolate(fit, shape, positions)
                if responses is None or training[1] is None:
                    integral = reduce(
                        lambda table, axis: np.trapezoid(table, axis, axis=0), axes, fit.reshape(shape) ** 2
                    )
                    total += integral / _FOLDS - 2 * predicted.sum() / scored
                else:  # where the fit is undefined, the overall mean stands in and pays for it
                    np.copyto(predicted, training[1].mean(), where=np.isnan(predicted))
                    total += np.square(responses - predicted).sum()
            return total

        return (
            start
            * math.exp(_minimise(lambda log: score(start * math.exp(log))))
            * float(usual_order(estimator, d).at(_FOLDS / (_FOLDS - 1)))
        )


def _minimise(score: Callable[[float], float]) -> float:
    """The minimum over log h from -8 to 4 steps: a coarse grid, its two neighbours, then a parabola."""
    scores = {k: score(k * _STEP) for k in range(-8, 5, 2)}
    best = min(scores, key=scores.__getitem__)
    scores |= {k: score(k * _STEP) for k in (best - 1, best + 1)}
    best = min(scores, key=scores.__getitem__)
    before, after = (scores.get(k, math.nan) - scores[best] for k in (best - 1, best + 1))
    return _STEP * (best + ((before - after) / (before + after) / 2 if before + after > 0 else 0))
