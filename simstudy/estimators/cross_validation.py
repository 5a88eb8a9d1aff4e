"""Least-squares cross-validation that leaves out blocks of neighbours in time (hv-block, after Racine 2000)."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import SFC64, Generator

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import require, require_count
from simstudy.estimators.bandwidth import Bandwidth, Context, RuleOfThumb, usual_order
from simstudy.estimators.folds import FOLDS, Folds
from simstudy.estimators.spread import thinned
from simstudy.estimators.ties import are_tied, rounding_step, unrounded

if TYPE_CHECKING:
    from simstudy.estimators.base import CurveEstimator

_STEP = math.log(2) / 2  # between candidates, in log h
_COARSE = range(-8, 5, 2)  # the first candidates, in steps from the rule of thumb: 1/16 to 4 times it
_BRIDGE = 1.25  # rounding steps in the least bandwidth; below it, an estimate is a row of spikes
_GAUSSIAN_BRIDGE = 0.5  # the same, where the bandwidth is a standard deviation
_SCORED = [0.01, 0.99]  # the quantiles between which the fit is scored; beyond them a few points would rule


def _as_a_series(points: Array, tied: list[int]) -> Array:
    """A density's data, with rounding undone on the `tied` axes, and shuffled if they are sorted."""
    some = thinned(points)
    is_sorted = (some[1:, 0] >= some[:-1, 0]).all()  # their order is then not that of time
    if not is_sorted and not tied:
        return points
    rng = Generator(SFC64(zlib.crc32(some.tobytes())))  # the same data always give the same bandwidth
    points = rng.permutation(points) if is_sorted else points.copy()
    for axis in tied:
        points[:, axis] = unrounded(points[:, axis], rng)
    return points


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
        from simstudy.estimators.fold_score import Score  # it loads numba, which a study may not otherwise need

        require(context.n >= FOLDS, "bandwidth", f"= cv needs at least {FOLDS} observations in time.")
        start = RuleOfThumb().value(context, x, y)
        points = x.reshape(-1, context.dimension)
        tied = [axis for axis, column in enumerate(points.T) if are_tied(column)]
        step = max((rounding_step(points[:, axis]) for axis in tied), default=0.0)
        if y is None:
            points = _as_a_series(points, tied)

        low, high = np.quantile(thinned(points), _SCORED, axis=0)
        if not (high > low).all():
            return start
        time_axis = x.ndim - 1 if context.dimension == 1 else x.ndim - 2
        score = Score(context, Folds(points.reshape(x.shape), y, time_axis, self._block(context.n)), low, high)
        best = _minimise(lambda k: score(start * math.exp(k * _STEP)))

        to_all_data = float(usual_order(score.estimator, context.dimension).at(FOLDS / (FOLDS - 1)))
        bandwidth = start * math.exp(best * _STEP) * to_all_data
        least = step * (_GAUSSIAN_BRIDGE if context.estimator.shape.gaussian else _BRIDGE)
        if bandwidth < least:
            return least
        collapsed = y is None and tied and best < _COARSE[0] + 1
        problem = "= cv collapses, because the data hold tied values. Use rule_of_thumb, or give a number."
        require(not collapsed, "bandwidth", problem)
        return bandwidth

    def _block(self, n: int) -> int:
        wanted = round(math.log(n)) if self.block is None else self.block
        return min(wanted, n // (4 * FOLDS))  # each fold needs a whole stretch
