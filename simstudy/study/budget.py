"""Spending a study's budget of time. `rates.timed` decides how; this runs its rounds and times them."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from simstudy import limits
from simstudy.errors import InputError, say
from simstudy.ladder import Point
from simstudy.long_table import Table
from simstudy.parallel import Crash
from simstudy.rates.timed import Size, Timed
from simstudy.study.memory import require_room
from simstudy.study.run import Run
from simstudy.study.store import Counts
from simstudy.study.study import Study

PROBE = 12  # replications, after which a study in which every one has raised is given up
_LARGEST_OF_A_FUNCTION = 1e12
_ROUND_SECONDS = 0.1  # that any round may take beside its replications


class Budget:
    """Spends a study's `time`. Only an unnested ladder in one index can grow; any other gains replications alone."""

    def __init__(self, run: Run, started: float) -> None:
        self._run = run
        self._started = started
        self._study = run.study
        self._ladder = self._study.ladder
        self._grows = len(self._ladder.axes) == 1 and not self._study.is_nested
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
        run = self._run
        seconds = self._study.time or 0
        policy = Timed(seconds, self._largest(), self._given)
        least = self._study.counts if self._study.replications else dict.fromkeys(self._ladder.points, 1)
        stored = self._unbroken(self._given)  # of a resumed run; one more is needed to time it
        counts = self._round({size: max(least[self._rungs[size][0]], done + 1) for size, done in stored.items()})
        while sum(counts.values()) < PROBE or not run.all_raised():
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
            self._run.fill(self._by_point(wanted), deadline)
        except Crash as crash:
            self._end_at(crash)
        counts = self._unbroken(list(wanted))
        self._ends |= {size for size, count in counts.items() if not count}
        self._charge(time.monotonic() - start, {size: counts[size] - before[size] for size in counts})
        return counts

    def _charge(self, seconds: float, added: Mapping[Size, int]) -> None:
        """Book a round's time on its sizes. Where one size ran alone, its set-up counts too."""
        pace = self._run.pace()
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
        point = replace(crash.key.points[-1], parameters=())
        size = next(size for size, points in self._rungs.items() if point in points)
        if size in self._given:
            raise crash
        self._ends.add(size)

    def _by_point(self, counts: Mapping[Size, int]) -> Counts:
        return dict(sorted((point, count) for size, count in counts.items() for point in self._rungs[size]))

    def _unbroken(self, sizes: list[Size]) -> dict[Size, int]:
        stored = self._run.unbroken(point for size in sizes for point in self._rungs[size])
        return {size: min((stored[point] for point in self._rungs[size]), default=0) for size in sizes}

    def _failed(self) -> set[Size]:
        """The added sizes that could not run, or at which a replication has failed."""
        losses = self._run.store.losses
        for size in self._rungs.keys() - self._given - self._ends:
            places = [point.coordinates for point in self._run.measured(self._rungs[size][0])]
            pieces = [piece for names in losses.names for place in places for piece in losses.pieces(names, place)]
            if any(map(_has_failure, pieces)):
                self._ends.add(size)
        return self._ends.difference(self._given)


def _has_failure(rows: Table) -> bool:
    has_raised = "error" in rows and any(rows["error"])
    return has_raised or ("loss" in rows and not np.isfinite(rows["loss"]).all())


def _require_reachable(study: Study, point: Point) -> None:
    for pair in study.pairs:
        pair.check([point])
    require_room(study, {point: 1})
