"""Two uses of a curve estimator beside its replications: its exact bias if it is linear, and the report's example."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from simstudy.ladder import Point
from simstudy.losses.losses import Loss
from simstudy.models.base import length
from simstudy.parallel.global_state import seeded_once
from simstudy.rates.record import Example
from simstudy.study.collector import FAILURES
from simstudy.study.curve_pair import CurvePair
from simstudy.study.curve_trial import CurveTrial

_EXAMPLE_SIZE = 2048  # the size nearest to this is shown in the report
_LARGEST_EXAMPLE = 2**20


def linear_bias(pair: CurvePair, points: Sequence[Point]) -> list[float] | None:
    """The bias part of the loss at each point, if a few more calls of the estimator can give it exactly."""
    if not (pair.rule.scheduled and isinstance(pair.loss, Loss)):
        return None
    biases = []
    with suppress(*FAILURES), np.errstate(all="ignore"):  # a user's estimator may refuse data that have no noise
        for point in points:
            with seeded_once(pair.study.seed, point.key):
                bias = CurveTrial(pair, point, pair.loss).linear_bias()
            if bias is None:
                return None
            biases.append(bias)
        return biases
    return None


def example(pair: CurvePair, points: Sequence[Point]) -> Example | None:
    """One sample with its estimate; None if a user's part fails on it, which the replications will have said."""
    point = min(points, key=lambda each: abs(math.log(length(each) / _EXAMPLE_SIZE)))
    if not isinstance(pair.loss, Loss) or length(point) > _LARGEST_EXAMPLE:
        return None
    forgiven = FAILURES if pair.runs_user_code else ()
    with suppress(*forgiven), seeded_once(pair.study.seed, point.key), np.errstate(all="ignore"):
        return CurveTrial(pair, point, pair.loss).example()
    return None
