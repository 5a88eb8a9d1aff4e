"""How far a run goes: a fixed count, a precision, a budget of time, or until its verdict is settled.

Each way fills the store in rounds, and returns the replications that the result is to hold.
"""

import math
import time
from collections.abc import Callable, Mapping

import numpy as np

from simstudy import limits
from simstudy.analysis.effort import Precision, UntilSettled
from simstudy.analysis.record import Record
from simstudy.analysis.timed import Size, Timed
from simstudy.errors import InputError
from simstudy.execution import Crash
from simstudy.jobs.filling import Counts, Filling, by_point, divided, values_of
from simstudy.ladder import Point
from simstudy.storage.long_table import Table
from simstudy.storage.outcomes import evidence
from simstudy.study.memory import require_room
from simstudy.study.pair import Pair
from simstudy.study.study import Study

_PROBE = 12  # replications in all, after which a study in which every one has raised is given up
_OVERHEAD = 20_000  # a replication's fixed cost, in observations
_LARGEST_OF_A_FUNCTION = 1e12

NextCounts = Callable[[Pair, Table, Record], Mapping[Size, int] | None]


def fill_in_rounds(filling: Filling, until_settled: bool, started: float) -> Counts:
    """`started` is the `time.monotonic()` from which a budget of time counts."""
    study = filling.study
    if not study.time and (probe := _hopeless(filling)):
        return probe
    if study.time:
        return _Budget(filling, started).spend()
    if study.precision:
        policy = Precision(study.precision, study.budget)
        return _while_wanted(filling, policy.first, lambda pair, *seen: policy.next(*seen, _costs(pair)))
    if until_settled:
        settled = UntilSettled()
        return _while_wanted(filling, settled.first, lambda pair, *seen: settled.next(*seen))
    filling.fill(study.counts)
    return study.counts


def _hopeless(filling: Filling) -> Counts | None:
    """Try a few replications at every point. If all raise, as after a typo, those are all that is run."""
    study = filling.study
    if not any(pair.runs_user_code for pair in study.pairs):
        return None
    each = math.ceil(_PROBE / len(study.counts))
    probe = {point: min(count, each) for point, count in study.counts.items()}
    filling.fill(probe)
    return probe if _all_raised(filling) else None


def _all_raised(filling: Filling) -> bool:
    return all("error" in table and all(table["error"]) for table in filling.store.losses.tables.values())


def _costs(pair: Pair) -> np.ndarray:
    """Of a replication at each point. They are counted and not timed, so that a run can be repeated."""
    observations = [(pair.observations(point), point.sizes[0]) for point in pair.study.ladder.points]
    return np.array([_OVERHEAD + (size if known is None else known) for known, size in observations], float)


def _while_wanted(filling: Filling, first: int, next_counts: NextCounts) -> Counts:
    """Each round sees only its own rows, so that a resumed run decides as the first did."""
    study = filling.study
    points = study.ladder.points
    records = {pair: pair.record(points) for pair in study.pairs}
    counts = study.counts if study.replications else dict.fromkeys(points, first)
    while True:
        filling.fill(counts)
        tables, _ = divided(filling.store.losses.tables, filling.store.indices, counts)
        wanted = [
            next_counts(pair, evidence(tables[pair.names], filling.store.indices), record)
            for pair, record in records.items()
        ]
        more = {point: max([count, *(_at(each, point, points) for each in wanted if each)]) for point, count in counts.items()}
        if more == counts:
            return counts
        counts = dict.fromkeys(more, max(more.values())) if study.nested else more


def _at(wanted: Mapping[Size, int], point: Point, points: tuple[Point, ...]) -> int:
    """A policy's count for a point. Its answers run from coarse to fine, as the points do."""
    counts = list(wanted.values())
    return counts[points.index(point)] if len(counts) == len(points) else max(counts)


class _Budget:
    """Spends a study's `time`. Only an unnested ladder in one index can grow; any other gains replications alone."""

    def __init__(self, filling: Filling, started: float) -> None:
        self._filling = filling
        self._started = started
        self._study = study = filling.study
        self._ladder = study.ladder
        self._grows = len(self._ladder.axes) == 1 and not study.nested
        points = self._ladder.points
        if self._grows:
            self._rungs: dict[Size, tuple[Point, ...]] = {point.sizes[0]: (point,) for point in points}
        elif study.nested:
            self._rungs = {1: points}
        else:
            by_cost = sorted(points, key=lambda point: math.prod(point.sizes))
            self._rungs = {rank: (point,) for rank, point in enumerate(by_cost, start=1)}
        self._given = list(self._rungs)
        self._ends: set[Size] = set()  # added sizes that cannot run

    def spend(self) -> Counts:
        filling = self._filling
        seconds = self._study.time or 0
        policy = Timed(seconds, self._largest(), self._given)
        least = self._study.counts if self._study.replications else dict.fromkeys(self._ladder.points, 1)
        done = filling.unbroken(least)  # of a resumed run; one more is needed to time it
        filling.fill({point: max(count, done[point] + (done[point] > 0)) for point, count in least.items()})

        counts = self._unbroken(self._given)
        while wanted := policy.next(counts, self._pace(), time.monotonic() - self._started, self._failed()):
            if sum(counts.values()) >= _PROBE and _all_raised(filling):
                break
            for size in wanted.keys() - self._rungs.keys():
                self._add(size)
            runnable = {size: count for size, count in wanted.items() if size not in self._ends}
            try:
                filling.fill(self._by_point(runnable), deadline=self._started + seconds)
            except Crash as crash:
                self._end_at(crash)
            counts = self._unbroken(list(wanted))
            self._ends |= {size for size, count in counts.items() if not count}
        return self._by_point({size: count for size, count in counts.items() if size < self._first_end()})

    def _largest(self) -> float:
        study = self._study
        if not self._grows:
            return max(self._given)
        if study.largest:
            return self._ladder.axes[0].size(study.largest)
        is_users = any(pair.observations(self._ladder.points[0]) is None for pair in study.pairs)
        return _LARGEST_OF_A_FUNCTION if is_users else limits.SIZE

    def _add(self, size: Size) -> None:
        """Extend the ladder, unless its grid, its memory or its bound forbids the new size."""
        try:
            self._ladder = self._ladder.extended(self._ladder.axes[0].size(size))
            point = self._ladder.points[-1]
            _require_reachable(self._study, point)
            self._rungs[size] = (point,)
        except InputError:
            self._rungs[size] = ()
            self._ends.add(size)

    def _end_at(self, crash: Crash) -> None:
        size = next(size for size, points in self._rungs.items() if points == crash.unit.points)
        if size in self._given:
            raise crash
        self._ends.add(size)

    def _by_point(self, counts: Mapping[Size, int]) -> Counts:
        return dict(sorted((point, count) for size, count in counts.items() for point in self._rungs[size]))

    def _unbroken(self, sizes: list[Size]) -> dict[Size, int]:
        stored = self._filling.unbroken(self._by_point(dict.fromkeys(sizes, 0)))
        return {size: min((stored[point] for point in self._rungs[size]), default=0) for size in sizes}

    def _pace(self) -> dict[Size, float]:
        pace = self._filling.pace()
        return {size: pace[points[-1]] if points else math.inf for size, points in self._rungs.items()}

    def _failed(self) -> set[Size]:
        """The added sizes that could not run, or at which a replication has failed."""
        store = self._filling.store
        added = {values_of(points[0]): size for size, points in self._rungs.items() if points and size not in self._given}
        for table in store.losses.tables.values():
            for values, rows in by_point(table, store.indices).items():
                raised = "error" in table and any(table["error"][rows]) if values in added else False
                if raised or (values in added and "loss" in table and np.isnan(table["loss"][rows]).any()):
                    self._ends.add(added[values])
        return self._ends

    def _first_end(self) -> float:
        return min(self._failed(), default=math.inf)


def _require_reachable(study: Study, point: Point) -> None:
    for pair in study.pairs:
        pair.check([point])
    require_room(study, {point: 1})
