"""Spending a study's budget of time. `analysis.timed` decides how; this runs its rounds and times them."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from simstudy import limits, long_table
from simstudy.errors import InputError
from simstudy.ladder import Point
from simstudy.parallel import Crash
from simstudy.parallel.beacon import say
from simstudy.rates.timed import Size, Timed
from simstudy.study.filling import PROBE, Counts, Filling, values_of
from simstudy.study.memory import require_room
from simstudy.study.study import Study

_LARGEST_OF_A_FUNCTION = 1e12
_ROUND_SECONDS = 0.1  # that any round may take beside its replications


class Budget:
    """Spends a study's `time`. Only an unnested ladder in one index can grow; any other gains replications alone."""

    def __init__(self, filling: Filling, started: float) -> None:
        self._filling = filling
        self._started = started
        self._study = filling.study
        self._ladder = self._study.ladder
        self._grows = len(self._ladder.axes) == 1 and not self._study.nested
        points = self._ladder.points
        if self._grows:
            self._rungs: dict[Size, tuple[Point, ...]] = {point.sizes[0]: (point,) for point in points}
        else:  # a rank stands for the size
            by_cost = sorted(points, key=lambda point: point.volume)
            self._rungs = dict(enumerate(self._study.drawn_together(by_cost), start=1))
        self._given = list(self._rungs)
        self._ends: set[Size] = set()  # added sizes that cannot run
        self._seconds: dict[Size, float] = defaultdict(float)
        self._timed: dict[Size, int] = defaultdict(int)  # the replications that took those seconds

    def spend(self) -> Counts:
        """Run until the time is up. The result leaves out added sizes from the first that failed."""
        filling = self._filling
        seconds = self._study.time or 0
        policy = Timed(seconds, self._largest(), self._given)
        least = self._study.counts if self._study.replications else dict.fromkeys(self._ladder.points, 1)
        stored = self._unbroken(self._given)  # of a resumed run; one more is needed to time it
        counts = self._round({size: max(least[self._rungs[size][0]], done + 1) for size, done in stored.items()})
        while sum(counts.values()) < PROBE or not filling.all_raised():
            pace = {size: self._seconds[size] / max(self._timed[size], 1) for size in counts}
            wanted = policy.next(counts, pace, time.monotonic() - self._started, self._failed())
            if wanted is None:
                break
            counts = self._round(wanted, deadline=self._started + seconds)
        end = min(self._failed(), default=math.inf)
        if self._rungs.get(end):
            say(f"The ladder ends below {self._rungs[end][0]}, where a replication failed or did not finish.")
        return self._by_point({size: count for size, count in counts.items() if size < end})

    def _round(self, wanted: Mapping[Size, int], deadline: float | None = None) -> dict[Size, int]:
        """Run up to the wanted totals, and return those that were reached."""
        for size in sorted(wanted.keys() - self._rungs.keys()):
            self._add(size)
        before = self._unbroken(list(wanted))
        start = time.monotonic()
        try:
            self._filling.fill(self._by_point(wanted), deadline)
        except Crash as crash:
            self._end_at(crash)
        counts = self._unbroken(list(wanted))
        self._ends |= {size for size, count in counts.items() if not count}
        self._charge(time.monotonic() - start, {size: counts[size] - before[size] for size in counts})
        return counts

    def _charge(self, seconds: float, added: Mapping[Size, int]) -> None:
        """Book a round's time on its sizes. Where one size ran alone, its set-up counts too."""
        pace = self._filling.pace()
        running = {size: count * pace[self._rungs[size][-1]] for size, count in added.items() if count}
        for size, own in running.items():
            has_set_up = len(running) == 1 and self._timed and seconds - own > _ROUND_SECONDS
            self._seconds[size] += seconds if has_set_up else own
            self._timed[size] += added[size]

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
        stored = self._filling.unbroken(point for size in sizes for point in self._rungs[size])
        return {size: min((stored[point] for point in self._rungs[size]), default=0) for size in sizes}

    def _failed(self) -> set[Size]:
        """The added sizes that could not run, or at which a replication has failed."""
        store = self._filling.store
        added = {values_of(points[0]): size for size, points in self._rungs.items() if points}
        for table in store.losses.tables.values():
            has_failed = table["error"].astype(bool)
            if "loss" in table:
                has_failed |= ~np.isfinite(table["loss"])
            for values, rows in long_table.grouped(table, store.indices).items():
                if values in added and has_failed[rows].any():
                    self._ends.add(added[values])
        return self._ends.difference(self._given)


def _require_reachable(study: Study, point: Point) -> None:
    for pair in study.pairs:
        pair.check([point])
    require_room(study, {point: 1})
