"""Least-squares cross-validation that leaves out blocks of neighbours in time (hv-block, after Racine 2000)."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.random import SFC64, Generator

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import require, require_count
from simstudy.estimators.bandwidth import (
    Bandwidth,
    Context,
    RuleOfThumb,
    Tunable,
    bridging_bandwidth,
    silverman,
    usual_order,
)
from simstudy.estimators.folds import FOLDS, Folds
from simstudy.estimators.spread import thinned
from simstudy.estimators.ties import are_tied, unrounded

if TYPE_CHECKING:
    from simstudy.estimators.fold_score import Score

_STEP = math.log(2) / 2  # between candidates, in log h
_COARSE = range(-8, 5, 2)  # the first candidates, in steps from the rule of thumb: 1/16 to 4 times it
_FORGOTTEN = 0.05  # the autocorrelation that may remain across a block
_WORTH_IT = 1.25  # the least factor by which a block is lengthened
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


class _Choice(NamedTuple):
    """The best bandwidth under one block, also in steps from the rule of thumb, and the score that it minimises."""

    block: int
    steps: float
    bandwidth: float
    score: "Score"

    @property
    def error_per_step(self) -> float:
        """A regression's mean squared error of prediction, over the length of the block."""
        return self.score.mean_square(self.bandwidth) / self.block


def _following_the_errors(choice: _Choice, choose: Callable[[int], _Choice], longest: int) -> _Choice:
    """Lengthen the block, up to `longest`, until it outlasts the autocorrelation of its choice's residuals.

    A curve that is fitted badly leaves correlated residuals too. But the variance of e_(t+k) - e_t grows at most
    as k for AR(1) errors, and a squared bias as k^4. So a block under which the error of prediction grows faster
    than the block itself is not taken.
    """
    while choice.block * _WORTH_IT <= longest:
        block = min(_memory(choice.score.residuals(choice.bandwidth)), longest)
        if block < choice.block * _WORTH_IT:
            break
        longer = choose(block)
        if longer.error_per_step > choice.error_per_step:
            break
        choice = longer
    return choice


def _memory(pairs: Array) -> int:
    """The lag k at which rho^k is forgotten, for the correlation rho of the two rows of `pairs`.

    The correlation is that of the ranks, so that the few large residuals at a jump of the curve do not decide it.
    """
    if pairs.shape[1] < 3 or not np.ptp(pairs, axis=1).all():
        return 0
    rho = np.asarray(np.corrcoef(pairs.argsort().argsort()))[0, 1]
    return round(math.log(_FORGOTTEN) / math.log(np.clip(rho, _FORGOTTEN, 1 - 1e-9)))


@dataclass(frozen=True, kw_only=True)
class CrossValidation(Bandwidth):
    """Least-squares cross-validation for dependent data, at O(n) a candidate.

    Each of four folds is predicted from the others, over the central 98% of each coordinate. The best
    bandwidth is then rescaled from 3/4 of the data to all of it.

    Rounded data would draw it towards 0. A density's are therefore spread evenly over their rounding step
    first, and the bandwidth is kept wide enough to bridge that step. Other ties are refused if they
    make it collapse.

    Args:
        block: No scored point is within this many steps in time of a point of the fit. None is log n; or in
            a regression, if that is longer, the lag k at which rho^k is 5%, for the residuals' autocorrelation rho.
    """

    block: int | None = None

    option = "cv"
    random = True

    def __post_init__(self) -> None:
        if self.block is not None:
            require_count("block", self.block, 0, limits.SIZE)

    def check(self, estimator: Tunable) -> None:
        require(not estimator.plain.target, "bandwidth", "= cv cannot score a derivative.")

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        from simstudy.estimators.fold_score import Score  # it loads numba, which a study may not otherwise need

        require(context.n >= FOLDS, "bandwidth", f"= cv needs at least {FOLDS} observations in time.")
        start = silverman(context, x)
        points = x.reshape(-1, context.dimension)
        tied = [axis for axis, column in enumerate(points.T) if are_tied(column)]
        if y is None:
            points = _as_a_series(points, tied)

        low, high = np.quantile(thinned(points), _SCORED, axis=0)
        if not (high > low).all():
            return RuleOfThumb().value(context, x, y)
        time_axis = x.ndim - 1 if context.dimension == 1 else x.ndim - 2
        longest = context.n // (4 * FOLDS)  # each fold needs a whole stretch

        def choose(block: int) -> _Choice:
            score = Score(context, Folds(points.reshape(x.shape), y, time_axis, block), low, high)
            steps = _minimise(lambda k: score(start * math.exp(k * _STEP)))
            return _Choice(block, steps, start * math.exp(steps * _STEP), score)

        choice = choose(min(round(math.log(context.n)) if self.block is None else self.block, longest))
        if self.block is None and choice.block and y is not None:
            choice = _following_the_errors(choice, choose, longest // 2)

        to_all_data = float(usual_order(context.estimator.plain, context.dimension).at(FOLDS / (FOLDS - 1)))
        bandwidth = choice.bandwidth * to_all_data
        least = bridging_bandwidth(context, x) if tied else 0.0
        if bandwidth < least:
            return least
        collapsed = y is None and tied and choice.steps < _COARSE[0] + 1
        problem = "= cv collapses, because the data hold tied values. Use rule_of_thumb, or give a number."
        require(not collapsed, "bandwidth", problem)
        return bandwidth
