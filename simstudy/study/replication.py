"""Draw, estimate, score."""

import math
import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.execution import machine_failure
from simstudy.ladder import Point
from simstudy.models.base import CurveModel, Model, Sample, Sampler, length
from simstudy.models.custom import as_sample
from simstudy.streams import WHOLE_PATH, Streams, stream
from simstudy.study.pair import CURVE, Columns, Names, Pair, Quantities, Trial, keeps_curve
from simstudy.study.study import Study

ESTIMATOR = 2  # the purpose of the stream that a randomised estimator is given
_TEXT = ("error", "sampling")
_SUSPECT_SECONDS = 0.02  # an estimator's first call that takes longer may have been compiling or importing

Method = Callable[[Sample, Streams], Quantities]  # one estimator with its measure
Row = Quantities | float  # a float is a loss alone


def replicate(draw: Sampler, methods: Sequence[Method], streams: Streams, rng: Generator) -> list[Quantities]:
    """One replication: a sample, and each estimator's quantities on it. An estimator that fails leaves the others."""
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


def _returned_losses(function: Callable[[Generator], Any], method: Method, streams: Streams) -> list[Row]:
    """`replicate` for a function that returns its own loss. A valid float, the usual case, needs no measuring."""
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
    if machine_failure(error):  # no fault of the estimator's, so it is not stored
        raise error
    text = traceback.format_exc(limit=-8)[-4000:]
    return {"error": text.encode(errors="backslashreplace").decode()}


def _method(pair: Pair, trial: Trial) -> Method:
    """Estimate, then measure."""
    if not pair.timed:
        return lambda sample, streams: trial.measure(trial.estimate(sample.data, None), sample.truth)

    def timed(sample: Sample, streams: Streams) -> Quantities:
        streams.restart_shared(pair.names.estimator)
        own_stream = partial(stream, streams.seed, streams.key, streams.running[0], ESTIMATOR)
        start = perf_counter()
        estimate = trial.estimate(sample.data, own_stream)
        seconds = perf_counter() - start
        if not pair.has_run:
            pair.has_run = True
            if seconds > _SUSPECT_SECONDS:
                return timed(sample, streams)
        return trial.measure(estimate, sample.truth) | {"seconds": seconds}

    return timed


class Unit(NamedTuple):
    """What is replicated together: some estimators of one model, at one point, or at all points if they are nested."""

    model: str
    points: tuple[Point, ...]
    estimators: tuple[str, ...]


class Block(NamedTuple):
    """Some replications of one pair at one point: their quantities, and the curves that are kept of them."""

    names: Names
    losses: Columns
    curves: Columns | None


class _Bench:
    """One model at one point, with the trials of some of its estimators."""

    def __init__(self, pairs: Sequence[Pair], point: Point) -> None:
        self.point = point
        self.names = [pair.names for pair in pairs]
        self.trials = [pair.trial(point) for pair in pairs]
        self.shortcut = self.trials[0].shortcut() if len(pairs) == 1 else None
        self.loss_function = self.trials[0].loss_function()
        if self.shortcut is None:
            curve_models = [pair.model for pair in pairs if isinstance(pair.model, CurveModel)]
            self.model: Model = [*curve_models, pairs[0].model][0].at(point)  # it checks a user's (x, y)
            self.draw = self.model.sampler(point)
            self.methods = [_method(pair, trial) for pair, trial in zip(pairs, self.trials)]


class Replications:
    """A study's replications, as the work that `execution` runs. Each depends on its stream alone."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._benches: dict[Unit, list[_Bench]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"study": self.study, "_benches": {}}

    @property
    def seed(self) -> int:
        return self.study.seed

    @property
    def runs_user_code(self) -> bool:
        return any(pair.runs_user_code for pair in self.study.pairs)

    def key(self, unit: Unit) -> int:
        return WHOLE_PATH if self.study.nested else unit.points[0].key

    def name(self, unit: Unit) -> str:
        return f"{unit.points[-1]} of the model {unit.model}" if self.study.models else str(unit.points[-1])

    def prepare(self, unit: Unit) -> None:
        if unit not in self._benches:
            wanted = {Names(unit.model, estimator) for estimator in unit.estimators}
            pairs = [pair for pair in self.study.pairs if pair.names in wanted]
            self._benches[unit] = [_Bench(pairs, point) for point in unit.points]

    def run(self, unit: Unit, streams: Streams) -> list[Block]:
        benches = self._benches[unit]
        first = benches[0]
        if first.shortcut:
            columns = _placed(first.point, streams.replications) | first.shortcut(streams)
            return [Block(first.names[0], columns | {"error": np.full(len(streams), None)}, None)]

        if first.loss_function and not self.study.nested:
            rows = _returned_losses(first.loss_function, first.methods[0], streams)
            return [_block(first.names[0], first.trials[0], first.point, streams.replications, rows)]

        if self.study.nested:
            results = list(zip(*(list(_nested(benches, streams, rng)) for rng in streams)))
        else:
            results = [[replicate(first.draw, first.methods, streams, rng) for rng in streams]]  # type: ignore[list-item]
        return [
            _block(names, trial, bench.point, streams.replications, rows)
            for bench, replications in zip(benches, results)
            for names, trial, rows in zip(bench.names, bench.trials, zip(*replications))
        ]


def _nested(benches: Sequence[_Bench], streams: Streams, rng: Generator) -> Iterator[list[Quantities]]:
    """One replication at every size, on prefixes of one path. A model that cannot cut one restarts its stream."""
    start = rng.bit_generator.state
    longest = benches[-1]
    path: list[Sample] = []

    def draw(bench: _Bench, rng: Generator) -> Sample:
        rng.bit_generator.state = start
        streams.restart_shared()
        if not bench.model.cuts_paths:
            return bench.draw(rng)
        if not path:
            path.append(longest.draw(rng))
        return bench.model.prefix(path[0], length(bench.point))

    for bench in benches:
        yield replicate(partial(draw, bench), bench.methods, streams, rng)


def _placed(point: Point, replications: Array) -> Columns:
    """The columns that say where rows belong. An index beyond int64 is held exactly by a float."""
    columns = {}
    for name, value in point.indices:
        is_small_count = isinstance(value, int) and value < 2**63
        columns[name] = np.full(len(replications), value if is_small_count else float(value))
    return columns | {"replication": replications}


def _objects(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def _block(names: Names, trial: Trial, point: Point, replications: Array, given: Sequence[Row]) -> Block:
    losses = _placed(point, replications)
    losses["error"] = np.full(len(given), None)
    if dict not in set(map(type, given)):
        return Block(names, losses | {"loss": np.array(given, float)}, None)

    rows: list[Quantities] = [row if isinstance(row, dict) else {"loss": row} for row in given]
    found = dict.fromkeys(chain.from_iterable(rows))
    for name in found:
        if name in _TEXT:
            losses[name] = _objects([row.get(name) for row in rows])
        elif name != CURVE:
            losses[name] = np.array([row.get(name, math.nan) for row in rows], float)

    kept = {
        replication: row[CURVE].astype(np.float32)
        for replication, row in zip(replications.tolist(), rows if CURVE in found else ())
        if CURVE in row and keeps_curve(replication, len(row[CURVE]))
    }
    if not kept:
        return Block(names, losses, None)
    curves = _placed(point, np.array(list(kept))) | {CURVE: _objects(list(kept.values()))}
    if (places := trial.places()) is not None:
        for name, values in places._asdict().items():  # one row of each block says where its curves lie
            curves[name] = _objects([values.ravel(), *[None] * (len(kept) - 1)])
    return Block(names, losses, curves)
