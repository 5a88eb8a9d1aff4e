"""Filling a store with the replications that it lacks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from simstudy import long_table
from simstudy.arrays import Array
from simstudy.ladder import Point
from simstudy.long_table import Tables
from simstudy.parallel import Executor, Progress
from simstudy.rates.record import Names
from simstudy.study.blocks import Block
from simstudy.study.memory import require_room
from simstudy.study.store import Store
from simstudy.study.study import Study
from simstudy.study.work import StudyWork, Unit

Counts = dict[Point, int]  # the number of replications at each point

PROBE = 12  # replications in all, after which a study in which every one has raised is given up
_NONE = np.empty(0, np.int64)


def values_of(point: Point) -> tuple:
    """A point as `long_table.grouped` names its rows."""
    return tuple(value for _, value in point.indices)


class Filling:
    """Runs a study's replications into a store. Use it in a `with` block, which saves them and ends the workers."""

    def __init__(self, study: Study, store: Store, progress: Progress | None = None) -> None:
        self.study = study
        self.store = store
        self._progress = progress
        self._executor = Executor(StudyWork(study), study.placement, require_room(study, study.counts))

    def __enter__(self) -> Self:
        self._executor.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        try:
            self.store.flush()
        finally:
            self._executor.__exit__(*exception)

    def fill(self, counts: Mapping[Point, int], deadline: float | None = None) -> None:
        """Run whatever is missing of the first `counts` replications, until the `deadline` if there is one."""
        self.run(self._missing(counts), deadline)

    def run(self, replications: Mapping[Unit, Array], deadline: float | None = None) -> None:
        """Run these replications, whether or not the store has them."""
        self._executor.fill(replications, self._receive, self._progress, deadline)

    def _receive(self, unit: Unit, replications: Array, blocks: list[Block]) -> None:
        self.store.add(blocks)

    def _done(self) -> dict[tuple[Names, tuple], Array]:
        """The stored replications of each pair at each point."""
        done = {}
        for names, table in self.store.losses.tables.items():
            for values, rows in long_table.grouped(table, self.store.indices).items():
                done[names, values] = table["replication"][rows]
        return done

    def _missing(self, counts: Mapping[Point, int]) -> dict[Unit, Array]:
        """Estimators that lack the same replications share their draws."""
        done = self._done()
        missing = {}
        for points in self.study.drawn_together(counts):
            alike: dict[tuple[str, bytes], list[str]] = defaultdict(list)
            for pair in self.study.pairs:
                lacks = np.ones(counts[points[-1]], bool)
                stored = done.get((pair.names, values_of(points[-1])), _NONE)
                lacks[stored[stored < len(lacks)]] = False
                if lacks.any():
                    alike[pair.names.model, lacks.tobytes()].append(pair.names.estimator)
            for (model, mask), estimators in alike.items():
                missing[Unit(model, points, tuple(estimators))] = np.flatnonzero(np.frombuffer(mask, bool))
        return missing

    def unbroken(self, points: Iterable[Point]) -> Counts:
        """At each point, how many replications every pair has from the first one on, without a gap."""
        done = self._done()

        def leading(names: Names, point: Point) -> int:
            stored = done.get((names, values_of(point)), _NONE)
            return int(np.count_nonzero(stored == np.arange(len(stored))))

        return {point: min(leading(pair.names, point) for pair in self.study.pairs) for point in points}

    def all_raised(self) -> bool:
        """Whether every stored replication has raised."""
        return all(all(table["error"]) for table in self.store.losses.tables.values())

    def pace(self) -> dict[Point, float]:
        """The wall seconds that one replication of all models takes. Nested sizes are charged to the largest."""
        seconds: dict[Point, float] = defaultdict(float)
        paces: Mapping[Any, float] = self._executor.pace
        for unit, pace in paces.items():
            seconds[unit.points[-1]] += pace
        return seconds


def divided(tables: Tables, indices: tuple[str, ...], counts: Mapping[Point, int]) -> tuple[Tables, Tables]:
    """The rows of the first `counts` replications, and any others."""
    wanted = {values_of(point): count for point, count in counts.items()}
    within: Tables = {}
    beyond: Tables = {}
    for names, table in tables.items():
        limit = np.zeros(long_table.size(table), np.int64)
        for values, rows in long_table.grouped(table, indices).items():
            limit[rows] = wanted.get(values, 0)
        inside = table["replication"] < limit
        if inside.all():
            within[names] = table
            continue
        beyond[names] = long_table.take(table, ~inside)
        if inside.any():
            within[names] = long_table.take(table, inside)
    return within, beyond
