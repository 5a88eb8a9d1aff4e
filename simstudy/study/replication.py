"""One replication: draw, estimate, score."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any

from numpy.random import Generator

from simstudy.ladder import Point
from simstudy.models.base import CurveModel, Model, Sample, Sampler, length
from simstudy.models.custom import as_sample
from simstudy.parallel import machine_failure
from simstudy.streams import ESTIMATOR, Streams, stream
from simstudy.study.pair import Pair, Quantities

Row = Quantities | float  # a float is a loss alone

_SUSPECT_SECONDS = 0.02  # an estimator's first call that takes longer may have been compiling or importing
_TRACEBACK_FRAMES = 8
_TRACEBACK_CHARACTERS = 4000


def replicate(draw: Sampler, methods: Sequence["Method"], streams: Streams, rng: Generator) -> list[Quantities]:
    """One sample, and each estimator's quantities on it. An estimator that fails leaves the others."""
    try:
        sample = draw(rng)
    except (Exception, SystemExit) as error:
        return [_failure(error)] * len(methods)
    rows = []
    for method in methods:
        try:
            rows.append(method(sample, streams))
        except (Exception, SystemExit) as error:
            rows.append(_failure(error))
    return rows


class Method:
    """One estimator with its measure, at one point of the ladder."""

    def __init__(self, pair: Pair, point: Point) -> None:
        self.pair = pair
        self.trial = pair.trial(point)

    def __call__(self, sample: Sample, streams: Streams) -> Quantities:
        """Estimate, then score."""
        if self.pair.timed:
            return self._timed(sample, streams)
        estimate = self.trial.estimate(sample.data, None)
        return self.trial.measure(estimate, sample.truth)

    def _timed(self, sample: Sample, streams: Streams) -> Quantities:
        """The same, with the estimator's seconds unless it reports its own."""
        estimate, seconds = self._estimate(sample, streams)
        quantities = self.trial.measure(estimate, sample.truth)
        if not self.pair.has_run:
            self.pair.has_run = True
            if seconds > _SUSPECT_SECONDS:
                with suppress(Exception, SystemExit):  # only its time is kept, as the first may have changed the data
                    _, seconds = self._estimate(sample, streams)
        quantities.setdefault("seconds", seconds)
        return quantities

    def _estimate(self, sample: Sample, streams: Streams) -> tuple[Any, float]:
        """The estimate, on random numbers that no other estimator disturbs, and the seconds that it took."""
        streams.restart_shared(self.pair.names.estimator)
        own_stream = partial(stream, streams.seed, streams.key, streams.running[0], ESTIMATOR)
        start = perf_counter()
        estimate = self.trial.estimate(sample.data, own_stream)
        return estimate, perf_counter() - start


class Bench:
    """One model at one point, with the methods that are tried on its samples.

    Attributes:
        shortcut: Stands in for `replicate`, if the only method has a quicker way with the same law.
        loss_function: The user's function of a stream, if that is the whole replication.
    """

    def __init__(self, pairs: Sequence[Pair], point: Point) -> None:
        self.point = point
        self.methods = [Method(pair, point) for pair in pairs]
        first = self.methods[0].trial
        self.loss_function = first.loss_function()
        self.shortcut = first.shortcut() if len(pairs) == 1 else None
        if self.shortcut is None:
            self.model = _common_model(pairs).at(point)
            self.draw = self.model.sampler(point)


def _common_model(pairs: Sequence[Pair]) -> Model:
    """A curve estimator's view of a user's model is preferred, since it checks that the data are (x, y)."""
    for pair in pairs:
        if isinstance(pair.model, CurveModel):
            return pair.model
    return pairs[0].model


def replicate_nested(benches: Sequence[Bench], streams: Streams, rng: Generator) -> Iterator[list[Quantities]]:
    """`replicate` at every size, on prefixes of one path. A model that cannot cut one restarts its stream."""
    start = rng.bit_generator.state
    longest: Sample | None = None

    def draw(bench: Bench, rng: Generator) -> Sample:
        nonlocal longest
        rng.bit_generator.state = start
        streams.restart_shared()
        if not bench.model.cuts_paths:
            return bench.draw(rng)
        if longest is None:
            longest = benches[-1].draw(rng)
        return bench.model.prefix(longest, length(bench.point))

    for bench in benches:
        yield replicate(partial(draw, bench), bench.methods, streams, rng)


def returned_losses(function: Callable[[Generator], Any], method: Method, streams: Streams) -> list[Row]:
    """`replicate` on each stream, for a function that returns its own loss. A valid float needs no scoring."""
    rows: list[Row] = []
    for rng in streams:
        try:
            returned = function(rng)
            if isinstance(returned, float) and returned >= 0:
                rows.append(returned)
            else:
                rows.append(method(as_sample(returned), streams))
        except (Exception, SystemExit) as error:
            rows.append(_failure(error))
    return rows


def _failure(error: BaseException) -> Quantities:
    """The row of a replication that raised."""
    if machine_failure(error):  # no fault of the estimator's, so it is not stored
        raise error
    text = traceback.format_exc(limit=-_TRACEBACK_FRAMES)[-_TRACEBACK_CHARACTERS:]
    return {"error": text.encode(errors="backslashreplace").decode()}
