"""The replications that are still to run, handed out in chunks of a tenth of a second to a second."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping

import numpy as np

from simstudy.arrays import Array
from simstudy.parallel.work import Cell, Chunk

_USUAL_SECONDS = 0.1
_LONGEST_SECONDS = 1.0  # that a chunk may take in order to have `_ENOUGH` replications
_ENOUGH = 256  # beside which the cost of scoring a chunk does not count
_SHORTEST_SECONDS = 0.005  # towards the end chunks shrink to this, so that the workers finish together
_FIRST = 2  # replications in a cell's first chunk, which shows its pace
_GROWTH = 8  # times the replications that have been timed, at most, in one chunk
_MOST = 2**16


class Backlog:
    """What one round has left to do. The sizes of its chunks depend on the clock, and no result depends on them.

    Args:
        missing: The numbers of the replications to run, in increasing order, by cell.
        pace: The seconds that a replication of each cell has lately taken. It is kept up to date.
        deadline: The `time.monotonic()` after which nothing more is handed out.

    Attributes:
        unfinished: The chunks that have been handed out and not yet recorded, by their numbers.
        paused: While it is set, nothing is handed out.
        spent: The seconds that the recorded chunks took, but for the first, which pays for imports and compilation.
    """

    def __init__(self, missing: Mapping[Cell, Array], pace: dict[Cell, float], deadline: float | None) -> None:
        self.deadline = deadline or math.inf
        self.unfinished: dict[int, Chunk] = {}
        self.paused = False
        self.spent = 0.0
        self._pace = pace
        self._waiting = deque(Chunk(*each) for each in missing.items())
        self._rank = {cell: rank for rank, cell in enumerate(missing)}
        self._total = np.array([len(replications) for replications in missing.values()])
        self._left = self._total.copy()
        self._each = np.array([pace.get(cell, math.nan) for cell in missing])
        self._latest = 0.0
        self._handed = 0
        self._timed = _MOST if len(pace) > 1 else 0

    def __bool__(self) -> bool:
        return bool(self._waiting) and time.monotonic() < self.deadline

    def chunks(self, workers: int, in_order: bool = False) -> Iterator[tuple[int, Chunk]]:
        """Numbered chunks: a cell at a time if `in_order`, and otherwise from each cell in turn."""
        while self and not self.paused:
            cell, replications = self._waiting.popleft()
            last = replications[min(self._count(cell, workers), len(replications)) - 1]
            count = np.searchsorted(replications, cell.batch_end(int(last)))
            if count < len(replications):
                rest = Chunk(cell, replications[count:])
                self._waiting.insert(0 if in_order else len(self._waiting), rest)
            self._handed += 1
            self.unfinished[self._handed] = chunk = Chunk(cell, replications[:count])
            yield self._handed, chunk

    def _count(self, cell: Cell, workers: int) -> int:
        if cell not in self._pace:
            return _FIRST
        longest = _LONGEST_SECONDS if self.deadline == math.inf else _USUAL_SECONDS
        if workers > 1:
            longest = min(max(self.seconds_left / (10 * workers), _SHORTEST_SECONDS), longest)
        pace = self._pace[cell]
        count = min(max(_USUAL_SECONDS / pace, _ENOUGH), longest / pace, _GROWTH * max(self._timed, _FIRST), _MOST)
        return max(int(count), 1)

    def record(self, chunk: Chunk, seconds: float) -> None:
        """Take note of a chunk that has run."""
        count = len(chunk.replications)
        if self._latest:
            self.spent += seconds
        rank = self._rank[chunk.cell]
        self._latest = self._each[rank] = self._pace[chunk.cell] = max(seconds / count, 1e-9)
        self._left[rank] -= count
        self._timed += count

    @property
    def seconds_left(self) -> float:
        """The work that is left, on one core. A cell that has not begun is taken to have the latest pace."""
        return float(self._left @ np.where(np.isnan(self._each), self._latest, self._each))

    def progress(self, workers: int) -> tuple[float, float | None]:
        """The share that is done, and the seconds left once every cell has shown its pace."""
        if np.isnan(self._each).any():
            return 1 - self._left.sum() / self._total.sum(), None
        return 1 - self.seconds_left / (self._total @ self._each), self.seconds_left / workers
