"""One estimator at one point of the ladder: how it is called, and how what it returns is scored."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from simstudy import forms
from simstudy.arrays import Array
from simstudy.ladder import Point
from simstudy.long_table import Table
from simstudy.models.base import Observed
from simstudy.models.custom import CustomModel
from simstudy.streams import Streams
from simstudy.study import quantities, scoring
from simstudy.study.pair import Pair
from simstudy.study.quantities import TRUTH, UNNAMED, Returned
from simstudy.study.scoring import CURVE, Named

_OUR_COLUMNS = ("model", "estimator", "replication", "error", "warning", "sampling", CURVE)


class Trial:
    """An estimator of a number or a vector. `CurveTrial` extends it to estimators of a curve.

    Attributes:
        function: The estimator's; None if what the model returns is the estimate.
        is_batched: Whether that function takes a batch of samples.
        is_random: Whether it takes a generator.
        is_timed: Whether its seconds are a quantity.
    """

    def __init__(self, pair: Pair, point: Point) -> None:
        self.pair = pair
        self.point = point
        self.function = forms.function_of(pair.estimator)
        self.is_batched = forms.unwrapped(self.function).form.batched
        self._taken = {*_OUR_COLUMNS, *pair.study.keys}
        self.is_timed = pair.estimator is not None
        self.is_random = getattr(pair.estimator, "random", False)
        self._shares_data = pair.study.estimators is not None or not isinstance(pair.model, CustomModel)
        self._shares_data |= pair.study.is_nested  # a trajectory's samples may be views of one path

    def estimate(self, data: Any, streams: Streams) -> Any:
        """Apply the estimator. One that is itself random gets a stream of its own."""
        if self.function is None:
            return data
        if self._shares_data:  # it may write to them
            data = _copied(data.x if isinstance(data, Observed) and data.y is None else data)
        if self.is_random:
            return self.function(data, rng=streams.of_estimator())
        return self.function(data)

    def read_truth(self, truth: Any) -> Any:
        """A sample's own truth, taken down before any estimator can change the data that it may share."""
        return quantities.of_truth(truth)

    def read(self, estimate: Any, truth: Any) -> Returned:
        """One replication's quantities, with the sample's own truth, if it has one, as `read_truth` gave it."""
        layout, values = quantities.of_estimate(estimate)
        if type(estimate) is tuple and len(estimate) > 1 and (truth or self.pair.truth or [()])[0] == (TRUTH,):
            raise TypeError(
                'The estimator returned a tuple, and the truth is one number. Return {"estimate": ..., "se": ...}, '
                "or an array if every entry estimates that number."
            )
        if truth is None:
            return layout, values
        return layout + truth[0], values + truth[1]

    def score(self, named: Named, count: int) -> Table:
        """The columns of `count` replications, from their stacked quantities."""
        named = scoring.apart_from(named, self._taken)
        truth = named.pop(TRUTH, None)
        if self.pair.truth:
            if truth:
                raise ValueError(
                    "The truth is stated twice: by the study, and by the model's ss.Sample. Leave one out."
                )
            layout, (value,) = self.pair.truth
            truth = quantities.stacked(layout, [np.broadcast_to(value, (count, *np.shape(value)))])[TRUTH]
        if UNNAMED in named:
            named = {"estimate" if truth or self.function else "loss": named[UNNAMED]}
        if truth and named.keys() & {"estimate", "low", "high", "p_value"}:
            named.setdefault("truth", truth)
        return scoring.scored(named, self.pair.loss)

    def shortcut(self) -> Callable[[Streams], Table] | None:
        """A way to draw, estimate and score many replications at once, with the same law, if there is one."""
        return None

    def true_curve(self) -> dict[str, Array]:
        """The points `at` which the errors in `CURVE` lie, with `weights` and the `truth`, if all samples share it."""
        if not self.pair.truth or not np.ndim(truth := self.pair.truth[1][0]):
            return {}
        return {"at": np.arange(float(truth.size)), "weights": np.ones(truth.size), "truth": truth}


def _copied(data: Any) -> Any:
    """A deep copy. Arrays of numbers, and tuples of them, are the usual data and are copied directly."""
    if type(data) is np.ndarray and data.dtype != object:
        return data.copy(order="K")
    if type(data) is tuple:
        return tuple(map(_copied, data))
    return copy.deepcopy(data)
