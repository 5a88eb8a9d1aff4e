"""Replications of a function that is marked `ss.batched`.

A batch's size and its stream depend only on the point and on the batch's number. A batch is always drawn whole, and
the replications that are not wanted are dropped, so losses do not depend on their number, on workers or on chunks.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from time import perf_counter
from typing import Any

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.forms import Form
from simstudy.ladder import Point
from simstudy.models.base import Sample
from simstudy.models.custom import as_sample
from simstudy.parallel import warned
from simstudy.streams import BATCH, Streams
from simstudy.study import paths, quantities
from simstudy.study.collector import FAILURES, Collector, WrongShape
from simstudy.study.quantities import TRUTH, UNNAMED, Returned

_VALUES = 2**17  # count times n, at most, so that a batch stays in cache
_MOST = 4096
_FIRST = 47  # no usual sample size, so that swapped axes show
_GROWTH = 1.25  # from one batch to the next; a short run thus wastes at most a fifth of its draws


class Sizes:
    """Where each batch at one point begins. Batches grow to a bounded size, unless the user has fixed one."""

    def __init__(self, form: Form, point: Point) -> None:
        self.is_trajectory = form.trajectory
        self._full = form.batch_size or int(min(max(_VALUES / point.volume, 1), _MOST))
        self._starts = [0]
        size = form.batch_size or _FIRST
        while size < self._full:
            self._starts.append(self._starts[-1] + size)
            size = math.ceil(_GROWTH * size)

    def start(self, batch: int) -> int:
        """The first replication of a batch."""
        beyond = max(batch - len(self._starts) + 1, 0)
        return self._starts[batch - beyond] + beyond * self._full

    def number(self, replication: int) -> int:
        """The batch that holds a replication."""
        return bisect_right(self._starts, replication) - 1 + max(replication - self._starts[-1], 0) // self._full

    def end_after(self, replication: int) -> int:
        """The first replication of the next batch."""
        return self.start(self.number(replication) + 1)

    def covering(self, replications: Array) -> Iterator[tuple[int, Array]]:
        """Each batch that holds some of these increasing replications, with those that it holds."""
        while len(replications):
            count = np.searchsorted(replications, self.end_after(int(replications[0])))
            yield self.number(int(replications[0])), replications[:count]
            replications = replications[count:]


def replicate(
    function: Callable[[Generator, int], Any], sizes: Sizes, collectors: list[list[Collector]], streams: Streams
) -> None:
    """Draw the batches that hold the replications of `streams`, and give each to the estimators at each point."""
    np.empty(8 * _VALUES)  # once a block this large is freed, glibc keeps a batch's memory for the next batch
    wanted = dict(sizes.covering(streams.replications))
    of_batches = streams.others(list(wanted), BATCH)
    for rng in of_batches:
        number = of_batches.current
        streams.current = int(wanted[number][0])
        every = np.arange(sizes.start(number), sizes.start(number + 1))
        _Batch(function, sizes, collectors, streams, of_batches).replicate(rng, every, wanted[number])


class _Batch:
    """One batch on its way through the estimators."""

    def __init__(
        self, function: Callable, sizes: Sizes, collectors: list[list[Collector]], streams: Streams, own: Streams
    ) -> None:
        self._function = function
        self._is_trajectory = sizes.is_trajectory
        self._collectors = collectors
        self._streams = streams
        self._own = own

    def replicate(self, rng: Generator, every: Array, wanted: Array) -> None:
        """`every` holds the batch's replications, and `wanted` those of them that are kept."""
        try:
            samples = self._draw(rng, every)
        except FAILURES as error:
            self._draw_one_by_one(every, wanted, error)
            return
        rows = wanted - every[0]
        for place, collectors in enumerate(self._collectors):
            for collector in collectors:
                if not _estimate_together(collector, samples[place], every, rows, self._own):
                    if collector.trial.is_batched:  # it has failed, perhaps after writing to the data
                        samples = self._draw(self._restarted(), every)
                    self._estimate_one_by_one(collector, samples[place], every, rows)

    def _draw(self, rng: Generator, replications: Array) -> list[Sample]:
        """A batch of samples for each point. A warning is counted for the whole batch."""
        count = len(replications)
        data, truth = as_sample(self._function(rng, count))
        _require_leading_axis(data, count, "model")
        if truth is not None:
            truth = np.full(count, truth, float) if np.ndim(truth) == 0 else truth.copy()
            _require_leading_axis(truth, count, "model's truth")
        if heard := warned.heard():
            for collector in self._all_collectors():
                collector.warn(replications.tolist(), heard[0])
            heard.clear()
        if self._is_trajectory:
            return paths.split(Sample(data, truth), len(self._collectors), axis=1)
        return [Sample(data, truth)]

    def _draw_one_by_one(self, every: Array, wanted: Array, error: BaseException) -> None:
        """After a model has raised: draw batches of one from the same stream, so that only the culprit fails."""
        first = self._collectors[0][0]
        first.fail([], error)
        rng = self._restarted()
        found = []
        for replication in every[:, None]:
            try:
                found.append((replication, self._draw(rng, replication)))
            except FAILURES as own_error:
                self._fail(replication, wanted, own_error)
        if len(found) == len(every):  # these draws differ from the batch's, of which at least one did fail
            self._fail(found.pop()[0], wanted, error)
        for replication, samples in found:
            for sample, collectors in zip(samples, self._collectors) if replication in wanted else ():
                for collector in collectors:
                    self._estimate_one_by_one(collector, sample, replication, np.zeros(1, int))

    def _estimate_one_by_one(self, collector: Collector, sample: Sample, every: Array, rows: Array) -> None:
        streams = self._streams
        for row in rows.tolist():
            streams.current = int(every[row])
            data = _each(sample.data, lambda array: _row(array, row))  # noqa: B023
            truth = None if sample.truth is None else collector.trial.read_truth(_row(sample.truth, row))
            if collector.trial.is_batched:
                replicate_alone(collector, data, truth, streams)
            else:
                collector.replicate(data, truth, streams)

    def _restarted(self) -> Generator:
        return next(iter(self._own.others([self._own.current], BATCH)))

    def _fail(self, replication: Array, wanted: Array, error: BaseException) -> None:
        for collector in self._all_collectors():
            collector.fail(replication.tolist() if replication in wanted else [], error)

    def _all_collectors(self) -> list[Collector]:
        return [collector for collectors in self._collectors for collector in collectors]


def _estimate_together(collector: Collector, sample: Sample, every: Array, rows: Array, streams: Streams) -> bool:
    """Give a whole batch to an estimator. False if it takes one sample at a time, or has raised."""
    if collector.trial.function and not collector.trial.is_batched:
        return False
    truth = None if sample.truth is None else quantities.of_batch({TRUTH: sample.truth}, rows)
    try:
        _estimate(collector, sample.data, truth, every, rows, streams)
    except FAILURES as error:
        collector.fail([], error)
        return False
    return True


def replicate_alone(collector: Collector, data: Any, truth: Returned | None, streams: Streams) -> None:
    """Give one sample to a batched estimator, as a batch of one."""
    try:
        data = _each(data, lambda array: np.array(array)[None])
        truth = truth and (truth[0], (np.array(truth[1]),))
        _estimate(collector, data, truth, np.array([streams.current]), np.zeros(1, int), streams)
    except FAILURES as error:
        collector.fail([streams.current], error)


def _estimate(
    collector: Collector, data: Any, truth: Returned | None, every: Array, rows: Array, streams: Streams
) -> None:
    trial = collector.trial
    heard = warned.heard()
    heard.clear()
    streams.restart_globals(trial.pair.names.estimator)
    start = perf_counter()
    estimate = trial.estimate(data, streams)
    seconds = perf_counter() - start

    named = quantities.named(estimate)
    if type(named.get(UNNAMED)) is tuple:
        raise WrongShape('A batched function returned a tuple. Name its arrays: {"estimate": ..., "se": ...}.')
    for name, value in named.items():
        if name != UNNAMED and np.ndim(value) == 0 and any(map(np.ndim, named.values())):
            named[name] = np.full(len(every), value)  # such as the degrees of freedom, which all share
    _require_leading_axis(named, len(every), "estimator")
    layout, values = quantities.of_batch(named, rows)
    if not (trial.function or trial.pair.truth or truth or layout[0] == UNNAMED or UNNAMED not in named):
        shape = np.shape(estimate)
        raise WrongShape(f"A batched function must return count = {len(every)} losses, and this returned {shape}.")
    if truth:
        layout, values = layout + truth[0], values + truth[1]
    collector.add(every[rows], (layout, values), seconds / len(every))
    if heard:
        collector.warn(every[rows].tolist(), heard[0])
        heard.clear()


def _each(data: Any, change: Callable[[Any], Any]) -> Any:
    """Data with a change made to each of its arrays. They stand alone, in a tuple or in a mapping."""
    if isinstance(data, Mapping):
        return {name: _each(value, change) for name, value in data.items()}
    if isinstance(data, tuple):
        return getattr(data, "_make", tuple)([_each(value, change) for value in data])
    return change(data)


def _row(array: Any, row: int) -> Any:
    return getattr(array, "iloc", array)[row]


def _require_leading_axis(data: Any, count: int, who: str) -> None:
    def check(array: Any) -> None:
        if np.shape(array)[:1] != (count,):
            problem = f"must have a leading axis of count = {count} replications, not the shape {np.shape(array)}"
            raise WrongShape(f"Each array of a batched {who} {problem}.")

    _each(data, check)
