"""Running chunks in the calling process: in its own thread, or in joblib's."""

import os
import queue
import subprocess
import sys
import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NoReturn

from simstudy.parallel import beacon as beacons
from simstudy.parallel.backlog import Backlog
from simstudy.parallel.beacon import Beacon
from simstudy.parallel.processes import beacon_file
from simstudy.parallel.reach import Reach
from simstudy.parallel.runner import Exit, Runner
from simstudy.parallel.work import Chunk, ChunkResult, Work

_CHUNK_SECONDS = 0.03


class Host:
    """The calling process as a back end. `size`, its number of threads, may grow from 1 once."""

    def __init__(self, work: Work, reach: Reach) -> None:
        self.size = 1
        self._guarded = work.runs_user_code
        self._runner = Runner(work, reach)
        self._stack = ExitStack()
        self._free: queue.SimpleQueue[Beacon] = queue.SimpleQueue()
        self._beacon_count = 0

    def run(self, backlog: Backlog) -> Generator[ChunkResult, None, None]:
        while self.size == 1 and (chunk := backlog.take(_CHUNK_SECONDS, 1)):
            yield self.run_alone(chunk)
        if self.size > 1 and backlog and not backlog.paused:
            yield from self._in_threads(backlog)

    def run_alone(self, chunk: Chunk) -> ChunkResult:
        self._provide_beacons()
        with self._exit_raises():
            return self._run(chunk, alone=True)

    def _in_threads(self, backlog: Backlog) -> Iterator[ChunkResult]:
        from joblib import Parallel, delayed

        def run_if_due(chunk: Chunk) -> ChunkResult | None:
            return None if backlog.overdue else self._run(chunk, alone=False)

        self._provide_beacons()
        chunks = iter(partial(backlog.take, _CHUNK_SECONDS, self.size), None)
        parallel = Parallel(self.size, backend="threading", return_as="generator_unordered", batch_size=1)
        with self._exit_raises():
            outcomes = parallel(map(delayed(run_if_due), chunks))
            try:
                yield from filter(None, outcomes)
            finally:
                with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that an interruption drops
                    outcomes.close()

    def _run(self, chunk: Chunk, alone: bool) -> ChunkResult:
        beacon = self._free.get()
        try:
            return self._runner.run(chunk, beacon, alone)
        finally:
            self._free.put(beacon)

    def _provide_beacons(self) -> None:
        """Have one for each thread."""
        if self.size > self._beacon_count:
            for beacon in self._new_beacons(self.size - self._beacon_count):
                self._free.put(beacon)
            self._beacon_count = self.size

    def _new_beacons(self, count: int) -> list[Beacon]:
        """Nothing can save this process from a user's code that crashes, but another can say where it was."""
        if not self._guarded:
            return [Beacon.unwatched() for _ in range(count)]
        path = self._stack.enter_context(beacon_file(count))
        command = [sys.executable, "-I", "-S", beacons.__file__, path]
        watcher = self._stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True))
        self._stack.callback(watcher.kill)
        return beacons.in_file(path)

    @contextmanager
    def _exit_raises(self) -> Iterator[None]:
        """A replication's `os._exit(0)` would end the caller, and a test suite with it, as if all had gone well."""
        real_exit = os._exit
        host = os.getpid()

        def exit_or_raise(status: int) -> NoReturn:
            if os.getpid() == host:
                raise Exit(status)
            real_exit(status)

        if self._guarded:
            os._exit = exit_or_raise
        try:
            yield
        finally:
            os._exit = real_exit

    def close(self) -> None:
        self._stack.close()
