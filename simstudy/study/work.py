"""A study's replications, as the work that `execution` runs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from simstudy.ladder import Point
from simstudy.rates.record import Names
from simstudy.streams import Streams
from simstudy.study import blocks
from simstudy.study.blocks import Block
from simstudy.study.pair import Quantities
from simstudy.study.replication import Bench, replicate, replicate_nested, returned_losses
from simstudy.study.study import Study


class Unit(NamedTuple):
    """What is replicated together: some estimators of one model, at one point, or at all points if they are nested."""

    model: str
    points: tuple[Point, ...]
    estimators: tuple[str, ...]

    @classmethod
    def of_pair(cls, names: Names, points: Sequence[Point]) -> "Unit":
        """That of one estimator alone."""
        return cls(names.model, tuple(points), (names.estimator,))


class StudyWork:
    """A study as an `execution.Work`, which documents these methods. Each replication depends on its stream alone."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._benches: dict[Unit, list[Bench]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"study": self.study, "_benches": {}}

    @property
    def seed(self) -> int:
        return self.study.seed

    @property
    def runs_user_code(self) -> bool:
        return self.study.runs_user_code

    def key(self, unit: Unit) -> int:
        return self.study.stream_key(unit.points[0])

    def name(self, unit: Unit) -> str:
        if self.study.models:
            return f"{unit.points[-1]} of the model {unit.model}"
        return str(unit.points[-1])

    def prepare(self, unit: Unit) -> None:
        if unit not in self._benches:
            wanted = {Names(unit.model, estimator) for estimator in unit.estimators}
            pairs = [pair for pair in self.study.pairs if pair.names in wanted]
            self._benches[unit] = [Bench(pairs, point) for point in unit.points]

    def run(self, unit: Unit, streams: Streams) -> list[Block]:
        if self.study.nested:
            return _run_nested(self._benches[unit], streams)
        (bench,) = self._benches[unit]
        return _run(bench, streams)


def _run(bench: Bench, streams: Streams) -> list[Block]:
    first = bench.methods[0]
    if bench.shortcut:
        return [blocks.of_columns(first, bench.point, streams.replications, bench.shortcut(streams))]
    if bench.loss_function:
        rows = returned_losses(bench.loss_function, first, streams)
        return [blocks.of_rows(first, bench.point, streams.replications, rows)]
    results = [replicate(bench.draw, bench.methods, streams, rng) for rng in streams]
    return _by_method(bench, streams, results)


def _run_nested(benches: Sequence[Bench], streams: Streams) -> list[Block]:
    by_replication = [list(replicate_nested(benches, streams, rng)) for rng in streams]
    found = []
    for bench, results in zip(benches, zip(*by_replication)):
        found += _by_method(bench, streams, results)
    return found


def _by_method(bench: Bench, streams: Streams, results: Sequence[list[Quantities]]) -> list[Block]:
    """A block for each method, from what `replicate` gave on each stream."""
    return [
        blocks.of_rows(method, bench.point, streams.replications, rows)
        for method, rows in zip(bench.methods, zip(*results))
    ]
