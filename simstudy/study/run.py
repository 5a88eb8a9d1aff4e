"""Rounds of replications, into the store."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from simstudy.arrays import Array
from simstudy.ladder import Point
from simstudy.long_table import Tables
from simstudy.parallel import Executor, Progress
from simstudy.rates.record import Names
from simstudy.study.cell import Cell, Key
from simstudy.study.memory import require_room
from simstudy.study.search import Search
from simstudy.study.store import Counts, Store, by_coordinates
from simstudy.study.study import Study


class Run:
    """Runs the replications that a store lacks. Use it in a `with` block, which saves them whatever happens.

    Args:
        study: What is run.
        store: Holds what is done already, and receives the rest.
        progress: Is told how far each round is.
        checked: Whether a user's code must prove repeatable before it goes to workers.
    """

    def __init__(
        self, study: Study, store: Store | None = None, progress: Progress | None = None, checked: bool = True
    ) -> None:
        self.study = study
        self.store = store or Store(study.keys)
        self._progress = progress
        self._executor = Executor(study, study.placement, require_room(study, study.counts), checked)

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
        self.replicate(self._missing(self.with_parameters(counts)), deadline)

    def replicate(self, replications: Mapping[Cell, Array], deadline: float | None = None) -> None:
        """Run these replications, whether or not the store has them."""
        self._executor.fill(replications, self.store.add, self._progress, deadline)

    def with_parameters(self, counts: Mapping[Point, int]) -> Counts:
        """Counts at points of the ladder, as counts at each listed or searched value of the parameters there."""
        if all(point.parameters for point in counts) or not self.study.over:
            return dict(counts)
        if self.study.parameters.searched:
            return self._search.cells(counts)
        combinations = self.study.parameters.combinations
        return {replace(point, parameters=values): counts[point] for point in counts for values in combinations}

    @cached_property
    def _search(self) -> Search:
        def fill(counts: Mapping[Point, int]) -> None:  # how many rounds there will be is unknown, so no progress shows
            self._executor.fill(self._missing(dict(counts)), self.store.add)

        return Search(self.study, fill, self.tables)

    def tables(self, counts: Mapping[Point, int]) -> Tables:
        """Each pair's rows of the first `counts` replications."""
        return self.store.losses.tables(by_coordinates(self.with_parameters(counts)))

    def _missing(self, counts: Counts) -> dict[Cell, Array]:
        """Estimators that lack the same replications share their draws."""
        missing = {}
        for points in self.study.drawn_together(counts):
            count = max(counts[point] for point in points)
            alike: dict[tuple[str, bytes], list[str]] = defaultdict(list)
            for pair in self.study.pairs:
                lacks = np.zeros(count, bool)
                for point in points:
                    lacks |= self._lacks(pair.names, point, count)
                if lacks.any():
                    alike[pair.names.model, lacks.tobytes()].append(pair.names.estimator)
            for (model, lacks_bytes), estimators in alike.items():
                cell = self.study.cell(Key(model, points, tuple(estimators)))
                missing[cell] = np.flatnonzero(np.frombuffer(lacks_bytes, bool))
        return missing

    def _lacks(self, names: Names, point: Point, count: int) -> Array:
        """Whether the store lacks each of a pair's first `count` replications."""
        stored = self.store.losses.replications(names, point.coordinates)
        lacks = np.ones(count, bool)
        lacks[stored[stored < count]] = False
        return lacks

    def unbroken(self, points: Iterable[Point]) -> Counts:
        """At each point, how many replications every pair has from the first one on, without a gap."""

        def leading(names: Names, point: Point) -> int:
            count = len(self.store.losses.replications(names, point.coordinates))
            return int(np.argmax(self._lacks(names, point, count + 1)))

        trials = self.study.parameters.trials
        return {
            point: min(leading(pair.names, each) for each in self.measured(point) for pair in self.study.pairs) - trials
            for point in points
        }

    def measured(self, point: Point) -> list[Point]:
        """A point of the ladder at each value of the parameters that is measured there, and not only tried."""
        return [
            each for each, count in self.with_parameters({point: 1}).items() if count > self.study.parameters.trials
        ]

    def all_raised(self) -> bool:
        """Whether every stored replication has raised."""
        losses = self.store.losses
        return all("error" in piece and all(piece["error"]) for names in losses.names for piece in losses.pieces(names))

    def pace(self) -> dict[Point, float]:
        """The wall seconds of a replication of all models and parameters. Nested sizes are charged to the largest."""
        seconds: dict[Point, float] = defaultdict(float)
        paces: Mapping[Any, float] = self._executor.pace
        for cell, pace in paces.items():
            seconds[replace(cell.key.points[-1], parameters=())] += pace / self._executor.size
        return seconds
