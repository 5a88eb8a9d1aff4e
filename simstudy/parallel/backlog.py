"""The replications that are still to run, handed out in chunks of a steady duration."""

import heapq
import math
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

from simstudy.arrays import Array
from simstudy.parallel.work import Chunk, ChunkResult, Unit

_GROWTH = 64  # a chunk is at most this many times its unit's last, whose pace may not have been typical
_SHORTEST = 0.01  # seconds of work that are not worth dividing among workers
_MANY_UNITS = 100
_RECENT = 8  # chunks from which the pace of a unit that has not run is guessed
_GRACE = 0.5  # seconds past a deadline at which running chunks are given up


@dataclass(frozen=True)
class Timing:
    """A unit's latest chunk: its number of replications, and the seconds that each took."""

    count: int
    each: float


class Backlog:
    """All units advance together, so that an interrupted run covers its whole ladder.

    Args:
        missing: The replications to run, by unit.
        timings: What is known of each unit's pace. It is kept up to date.
        deadline: The `time.monotonic()` after which nothing is handed out.

    Attributes:
        paused: While it is true nothing is handed out, so that a back end finishes what it has and returns.
        seconds_left: Of one worker, over the units whose pace is known.
        count_left: The replications that have not come back.
    """

    def __init__(self, missing: Mapping[Unit, Array], timings: dict[Unit, Timing], deadline: float | None) -> None:
        self._missing = {unit: replications for unit, replications in missing.items() if len(replications)}
        self._timings = timings
        self._deadline = math.inf if deadline is None else deadline
        self._queue = [(0.0, order, 0, unit) for order, unit in enumerate(self._missing)]  # by the share handed out
        self._lock = threading.Lock()  # joblib takes chunks from its own threads
        self._left = {unit: len(replications) for unit, replications in self._missing.items()}
        self._untimed = self._left.keys() - timings.keys()
        self._recent: tuple[float, ...] = ()  # the seconds of a replication, in the latest chunks
        self._seconds_done = 0.0
        self.seconds_left = sum(timings[unit].each * left for unit, left in self._left.items() if unit in timings)
        self.count_left = sum(self._left.values())
        self.paused = False

    def __bool__(self) -> bool:
        return bool(self._queue) and time.monotonic() < self._deadline

    @property
    def overdue(self) -> bool:
        return time.monotonic() > self._deadline + _GRACE

    @property
    def share_done(self) -> float | None:
        """By time; None until every unit has been timed."""
        if self._untimed:
            return None
        return self._seconds_done / max(self._seconds_done + self.seconds_left, 1e-12)

    def take(self, seconds: float, workers: int) -> Chunk | None:
        """The next chunk, of about `seconds`, or less if that would leave some of the workers idle at the end."""
        with self._lock:
            if self.paused or not self:
                return None
            _, order, start, unit = heapq.heappop(self._queue)
            replications = self._missing[unit]
            size = 1
            if timing := self._timings.get(unit) or self._guess():
                seconds = min(seconds, self._deadline - time.monotonic())
                fair_share = max((len(replications) - start) / workers, _SHORTEST / timing.each)
                size = max(1, min(int(seconds / timing.each), math.ceil(fair_share), _GROWTH * timing.count))
            end = start + size
            if end < len(replications):
                heapq.heappush(self._queue, (end / len(replications), order, end, unit))
            return Chunk(unit, replications[start:end])

    def _guess(self) -> Timing | None:
        """For a unit that has not run. Among many, as on a grid, one costs much the same as those just before it."""
        if len(self._missing) < _MANY_UNITS or len(self._recent) < _RECENT or self._deadline < math.inf:
            return None
        return Timing(1, max(self._recent))

    def record(self, outcome: ChunkResult) -> None:
        unit = outcome.chunk.unit
        count = len(outcome.chunk.replications)
        if unit in self._timings:
            self.seconds_left -= self._timings[unit].each * self._left[unit]
        self._timings[unit] = Timing(count, max(outcome.seconds / count, 1e-9))
        self._recent = (*self._recent, self._timings[unit].each)[-_RECENT:]
        self._untimed.discard(unit)
        self._left[unit] -= count
        self.count_left -= count
        self.seconds_left = max(0.0, self.seconds_left + self._timings[unit].each * self._left[unit])
        self._seconds_done += outcome.seconds
