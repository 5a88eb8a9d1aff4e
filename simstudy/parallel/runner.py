"""Running one chunk, in whichever thread and process this is."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from simstudy.errors import ParameterError, say
from simstudy.parallel import global_state, warned
from simstudy.parallel.placement import Code
from simstudy.parallel.work import Cell, Chunk, Crash, Done, machine_failure
from simstudy.streams import Streams


class Runner:
    """Runs the chunks of one study, and keeps what each cell has prepared.

    Args:
        code: The kind of the study's code.
        errstate: How numpy treats floating-point errors in a user's code, as `np.geterr` gave it in the caller.
    """

    def __init__(self, code: Code, errstate: Mapping[str, Any]) -> None:
        self._code = code
        self._errstate = errstate
        self._seeder = global_state.Seeder()
        self._prepared: dict[Cell, Cell] = {}
        self._preparing: defaultdict[Cell, threading.Lock] = defaultdict(threading.Lock)

    def prepared(self, cell: Cell) -> Cell:
        """An equal cell that is ready to run."""
        with self._preparing[cell], np.errstate(all="ignore"):
            cell = self._prepared.setdefault(cell, cell)
            cell.prepare()
        return cell

    def run(self, chunk: Chunk, alone: bool = True, on_start: Callable[[], None] | None = None) -> Done:
        """Run a chunk.

        Args:
            chunk: What is run.
            alone: False if other threads run chunks too.
            on_start: Is called as each replication starts.
        """
        streams = chunk.cell.streams(chunk.replications)
        streams.on_start = on_start
        try:
            cell = self.prepared(chunk.cell)
            start = time.perf_counter()
            if self._code == Code.SHIPPED:
                with np.errstate(all="ignore"):
                    return Done(cell(streams), time.perf_counter() - start, [])
            while True:
                seedable, watched = self._global_states(alone)
                with (
                    self._seeder.seeding(streams, seedable, watched) as missed,
                    warned.listening() as warnings,
                    np.errstate(**self._errstate),
                ):
                    results = cell(streams)
                if not missed:
                    return Done(results, time.perf_counter() - start, list(warnings.values()))
                _before_repeating(chunk.cell, streams, missed[0], missed[0] in watched)
        except KeyboardInterrupt as interruption:
            if self._code > Code.COMPILED:  # so that a user who interrupts a hang learns where it was
                interruption.add_note(f"It was in replication {streams.current} at {chunk.cell}.")
            raise
        except (MemoryError, OSError) as error:
            if cause := machine_failure(error):
                raise Crash.of(chunk.cell, streams.current, cause) from error
            raise

    def _global_states(self, alone: bool) -> tuple[list[global_state.State], list[global_state.State]]:
        """The random states that this thread may seed, and those from which it must not draw."""
        if self._code == Code.COMPILED:
            return global_state.of_thread(), []
        if alone:
            return global_state.of_process() + global_state.of_thread(), []
        return global_state.of_thread(), global_state.of_process()


def _before_repeating(cell: Cell, streams: Streams, state: global_state.State, is_shared: bool) -> None:
    """A chunk has drawn from a global state that was not seeded. It is run again, unless threads share that state."""
    if is_shared:
        remedy = "Take every random number from rng, or use backend=processes."
        raise ParameterError("backend", f"= threads cannot repeat code that draws from {state.name}. {remedy}")
    say(f"Your code has begun to draw from {state.name}, so {len(streams)} replications at {cell} run again, seeded.")
