"""Running one chunk, in whichever process this is."""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import ParameterError
from simstudy.parallel.beacon import Beacon
from simstudy.parallel.reach import Reach
from simstudy.parallel.shared_state import SharedState
from simstudy.parallel.work import Chunk, ChunkResult, Crash, Unit, Work, machine_failure
from simstudy.streams import Streams


class Exit(BaseException):
    """Raised in place of `os._exit`, where that would end the caller."""


class Runner:
    """Runs chunks of some work, and shows on a beacon which replication it has reached."""

    def __init__(self, work: Work, reach: Reach) -> None:
        self._work = work
        self._shared = SharedState(reach.generators)
        self._preparing: defaultdict[Unit, threading.Lock] = defaultdict(threading.Lock)

    def run(self, chunk: Chunk, beacon: Beacon, alone: bool = True) -> ChunkResult:
        """Run a chunk. `alone` is false if other threads run chunks too."""
        beacon.announce(self._work.name(chunk.unit))
        try:
            with np.errstate(all="ignore"):
                with self._preparing[chunk.unit]:
                    self._work.prepare(chunk.unit)
                return self._replicate(chunk, beacon, alone)
        except (MemoryError, OSError) as error:
            if cause := machine_failure(error):
                raise crash(chunk, beacon, cause) from error
            raise
        except Exit as exit:
            raise crash(chunk, beacon, f"ended its process with exit code {exit}") from None
        except KeyboardInterrupt as interruption:
            if self._work.runs_user_code:
                note_place(interruption, beacon)
            raise
        finally:
            beacon.clear()

    def _replicate(self, chunk: Chunk, beacon: Beacon, alone: bool) -> ChunkResult:
        streams = Streams(self._work.seed, self._work.key(chunk.unit), chunk.replications)
        streams.running = beacon.running
        if not self._work.runs_user_code:
            return self._timed(chunk, streams)
        seed_all = alone and len(streams) == 1
        while True:
            known = len(self._shared.drawn)
            with self._shared.lent(seed_all) as streams.seed_shared:
                outcome = self._timed(chunk, streams)
            if not alone:
                self._refuse_shared_state()
            if seed_all or len(self._shared.drawn) == known:  # otherwise it drew from a state that was not seeded
                return outcome

    def _timed(self, chunk: Chunk, streams: Streams) -> ChunkResult:
        streams.running[0] = int(chunk.replications[0])
        start = time.perf_counter()
        batch = self._work.run(chunk.unit, streams)
        return ChunkResult(chunk, batch, time.perf_counter() - start)

    def _refuse_shared_state(self) -> None:
        for name in list(self._shared.drawn.values()):
            remedy = "Take every random number from rng, or use backend=processes."
            raise ParameterError("backend", f"= threads cannot repeat code that draws from {name}. {remedy}")


def crash(chunk: Chunk, beacon: Beacon, cause: str) -> Crash:
    """The error that names the replication which a beacon shows."""
    return Crash(chunk.unit, beacon.replication, cause, beacon.place)


def note_place(interruption: KeyboardInterrupt, beacon: Beacon) -> None:
    """A user who interrupts a run that hangs learns where it hung."""
    interruption.add_note(f"It was in {beacon.place}.")


def replicate(work: Work, unit: Unit, replications: Sequence[int] | Array) -> Any:
    """Some replications' batch, computed in this thread just as a run computes it."""
    chunk = Chunk(unit, np.asarray(replications))
    return Runner(work, Reach.of(work)).run(chunk, Beacon.unwatched()).batch
