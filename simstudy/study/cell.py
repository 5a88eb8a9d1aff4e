"""A cell of a study: one model at one point, with the estimators that share its samples. Draw, estimate, score."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from numpy.random import Generator

from simstudy import forms
from simstudy.arrays import Array
from simstudy.ladder import Point
from simstudy.long_table import Table
from simstudy.models.base import Model, Sample, length
from simstudy.models.custom import CustomModel
from simstudy.streams import WHOLE_PATH, Streams
from simstudy.study import batches, comparing, paths
from simstudy.study.collector import FAILURES, Collector
from simstudy.study.pair import Pair
from simstudy.study.store import Block
from simstudy.study.trial import Trial

Draw = Callable[[Generator], Any]  # gives a `Sample`, or data that have no truth of their own


class Key(NamedTuple):
    """What tells a cell from the others of its study. It has several points only if their samples are nested."""

    model: str
    points: tuple[Point, ...]
    estimators: tuple[str, ...]


class Cell:
    """A function from random streams to blocks of the long table, as `parallel.work.Cell` describes it.

    Args:
        pairs: One model with each of some estimators.
        points: One point, or all sizes of a nested study.
    """

    def __init__(self, pairs: Sequence[Pair], points: tuple[Point, ...]) -> None:
        self.model = pairs[0].names.model
        self.key = Key(self.model, points, tuple(pair.names.estimator for pair in pairs))
        self._hash = hash(self.key)
        self._pairs = pairs
        self._points = points
        self._study = pairs[0].study
        # A curve estimator's view of a user's model is preferred, since it checks that the data are (x, y).
        self._model: Model = next((pair.model for pair in pairs if pair.of_curves), pairs[0].model)
        self._function = forms.unwrapped(self._model)
        self._batches = batches.Sizes(self._function.form, points[-1]) if self._function.form.batched else None
        self._trials: list[list[Trial]] = []  # for each point, one for each estimator

    def __call__(self, streams: Streams) -> list[Block]:
        """The replications of these streams. An estimator that fails leaves the others."""
        collectors = [[Collector(trial) for trial in trials] for trials in self._trials]
        if self._shortcut:
            return [collectors[0][0].block({"replication": streams.replications} | self._shortcut(streams))]

        if self._batches:
            batches.replicate(self._draws[0], self._batches, collectors, streams)
        elif self._study.is_nested:
            for rng in streams:
                for draw, own in zip(self._draws_of_one_path(rng, streams), collectors):
                    _replicate_one(draw, rng, own, streams)
        else:
            one_by_one = self._compiled(streams, collectors[0]) if self._compiled else streams
            replicate(self._draws[0], collectors[0], one_by_one)
        return [block for own in collectors for collector in own for block in collector.blocks()]

    def prepare(self) -> None:
        """Compute what the replications share."""
        if self._trials:
            return
        trials = [[_trial(pair, point) for pair in self._pairs] for point in self._points]
        self._shortcut: Callable[[Streams], Table] | None = trials[0][0].shortcut() if len(self._pairs) == 1 else None
        self._draws: list[Any] = []
        self._compiled: Callable[[Streams, list[Collector]], Streams] | None = None
        if isinstance(self._model, CustomModel):
            self._prepare_function(self._model, trials[0])
        elif not self._shortcut:
            self._draws = [self._model.at(point).sampler(point) for point in self._points]
        self._trials = trials

    def _prepare_function(self, model: CustomModel, trials: list[Trial]) -> None:
        form = self._function.form
        calls = [model.call(paths.indices(self._points))] if form.trajectory else list(map(model.call, self._points))
        self._draws = [call.filling_slots() for call in calls]
        if self._function.is_compiled:
            from simstudy.study import compiled_loops

            if form.batched or self._study.is_nested:
                self._draws = list(map(compiled_loops.without_the_gil, calls))
            else:
                self._compiled = compiled_loops.loop_of(calls[0], trials)

    def _draws_of_one_path(self, rng: Generator, streams: Streams) -> list[Draw]:
        """A draw for each size, of the same path. A model that cannot cut a path restarts its stream."""
        if self._function.form.trajectory:
            path = paths.Once(lambda rng: paths.split(self._draws[0](rng), len(self._points)))
            return [partial(path.entry, place) for place in range(len(self._points))]
        if self._model.cuts_paths:
            path = paths.Once(self._draws[-1])
            return [partial(path.prefix, self._model.at(point), length(point)) for point in self._points]
        return [partial(paths.restarted, draw, rng.bit_generator.state, streams) for draw in self._draws]

    def streams(self, replications: Array) -> Streams:
        """The streams of these replications. They are the same at all values of the parameters, and nested sizes."""
        return Streams(self._study.seed, WHOLE_PATH if self._study.is_nested else self._points[0].key, replications)

    def batch_end(self, replication: int) -> int:
        return self._batches.end_after(replication) if self._batches else replication + 1

    def difference(self, results: list[Block], others: list[Block]) -> str | None:
        return comparing.difference_of_blocks(results, others)

    def is_discrete(self, results: list[Block]) -> bool:
        return comparing.is_discrete(results)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cell) and other.key == self.key

    def __str__(self) -> str:
        return f"{self._points[-1]} of the model {self.model}" if self._study.models else str(self._points[-1])


def replicate(draw: Draw, collectors: list[Collector], streams: Streams) -> None:
    """Each replication: draw a sample, and give it to each estimator."""
    if collectors[0].trial.function is None:
        for returned in collectors[0].numbers_of(draw, streams):
            _share(returned, collectors, streams)
        return
    heard = collectors[0].heard
    takes_batches = any(collector.trial.is_batched for collector in collectors)
    for rng in streams:
        try:
            data = draw(rng)
        except FAILURES as error:
            _fail(error, collectors, streams)
            continue
        if heard or takes_batches or type(data) is Sample:
            _share(data, collectors, streams)
            continue
        for collector in collectors:  # the usual case, which `_share` would only slow down
            collector.replicate(data, None, streams)


def _replicate_one(draw: Draw, rng: Generator, collectors: list[Collector], streams: Streams) -> None:
    try:
        drawn = draw(rng)
    except FAILURES as error:
        _fail(error, collectors, streams)
    else:
        _share(drawn, collectors, streams)


def _share(data: Any, collectors: list[Collector], streams: Streams) -> None:
    """Give what a model drew to each estimator. A warning of the model's counts for them all."""
    truth = None
    if type(data) is Sample:
        data, truth = data
    try:
        truths = truth is not None and {each: each.trial.read_truth(truth) for each in collectors}
    except FAILURES as error:
        return _fail(error, collectors, streams)
    if heard := collectors[0].heard:
        for collector in collectors:
            collector.warn([streams.current], heard[0])
        heard.clear()
    for collector in collectors:
        if collector.trial.is_batched:
            batches.replicate_alone(collector, data, truths[collector] if truths else None, streams)
        else:
            collector.replicate(data, truths[collector] if truths else None, streams)


def _fail(error: BaseException, collectors: list[Collector], streams: Streams) -> None:
    collectors[0].heard.clear()
    for collector in collectors:
        collector.fail([streams.current], error)


def _trial(pair: Pair, point: Point) -> Trial:
    if not pair.of_curves:
        return Trial(pair, point)

    from simstudy.study.curve_trial import trial_of  # it brings in the compiled loops

    return trial_of(pair, point)  # type: ignore[arg-type]
