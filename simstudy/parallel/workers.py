"""Worker processes under supervision: one that dies or overruns is traced to the replication that it was running."""

import mmap
import multiprocessing
import os
import time
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from multiprocessing.connection import wait
from multiprocessing.util import Finalize
from typing import Any

from simstudy.errors import RunError
from simstudy.parallel import beacon as beacons
from simstudy.parallel import child, processes
from simstudy.parallel.backlog import Backlog
from simstudy.parallel.beacon import Beacon, Stopwatch
from simstudy.parallel.child import WorkerTerms
from simstudy.parallel.parcel import Parcel
from simstudy.parallel.reach import Reach
from simstudy.parallel.runner import crash, note_place
from simstudy.parallel.work import Chunk, ChunkResult, Work

_CHUNK_SECONDS = 0.1
_LOOK_SECONDS = 0.05  # between looks at the workers' beacons
_PREPARATION_SECONDS = 60  # that preparing a unit may take beyond the timeout, since it imports and pilots
_FAREWELL_SECONDS = 1.0
_STOPS = 3  # times that a chunk's worker may be killed from outside before the chunk is blamed

Cargo = tuple[Work, Reach] | Parcel  # what a forked worker inherits, or what a new one is sent


def chunk_seconds(usual: float, timeout: float | None) -> float:
    """Compiled batches show only their first replication, so a whole chunk must end well within the timeout."""
    return usual if timeout is None else min(usual, timeout / 4)


class Worker:
    """One process, started when it is first needed and replaced if it is killed from outside.

    Attributes:
        chunk: What it is running, if anything.
    """

    def __init__(self, cargo: Cargo, terms: WorkerTerms, mention_slow: bool) -> None:
        self.chunk: Chunk | None = None
        self._cargo = cargo
        self._terms = terms
        self._mention_slow = mention_slow
        self._stops: Counter[Chunk] = Counter()
        self._stack = ExitStack()
        self._process: Any = None

    def _start(self) -> None:
        context = processes.context(fork=not isinstance(self._cargo, Parcel))
        self.pipe, far_end = context.Pipe()
        self._stack.callback(self.pipe.close)
        common = (far_end, os.getpid(), self._terms)
        if isinstance(self._cargo, Parcel):
            path = self._stack.enter_context(processes.beacon_file(1))
            self.beacon = beacons.in_file(path)[0]
            start_method = multiprocessing.get_all_start_methods()[0]
            process = context.Process(target=child.serve_fresh, args=(*common, self._cargo, path, start_method))
        else:
            self.beacon = Beacon(memoryview(mmap.mmap(-1, beacons.SIZE)))
            process = context.Process(target=child.serve_forked, args=(*common, *self._cargo, self.beacon))
        self.beacon.clear()
        self._stopwatch = Stopwatch(self.beacon)
        process.daemon = False  # or a user's function could open no pool
        # Arranged first, and for exit too: Ctrl-C can come at any line, and Python would wait for a forgotten worker.
        self._stack.callback(Finalize(None, processes.kill, args=(process,), exitpriority=0))
        with far_end:
            processes.start(process)
        self._process = process

    def give(self, chunk: Chunk) -> None:
        if self._process is None or self._process.exitcode is not None:
            self.close()
            self._start()
        self.chunk = chunk
        with suppress(OSError):  # it has died, which `poll` will find
            self.pipe.send(chunk)

    def poll(self) -> ChunkResult | None:
        """The outcome of its chunk, if that has come. Raises what the worker raised, or `Crash`."""
        has_ended = self._process.exitcode is not None  # first, so that its last words are still read
        until = time.monotonic() + _LOOK_SECONDS  # a replication may print for ever
        while self.pipe.poll() and (has_ended or time.monotonic() < until):
            try:
                message = self.pipe.recv()
            except (EOFError, OSError):
                self._process.join(timeout=1)
                has_ended = True
                break
            if isinstance(message, BaseException):
                raise message
            if isinstance(message, ChunkResult):
                self._stops.clear()
                self.chunk = None
                return message
            message.show()
        if has_ended:
            self._retry_or_blame()
        else:
            self._check_time()
        return None

    def _retry_or_blame(self) -> None:
        assert self.chunk is not None
        exit_code = self._process.exitcode
        cause = processes.ending(exit_code)
        self._stops[self.chunk] += 1
        may_be_innocent = processes.was_stopped(exit_code) or not self.beacon.busy
        if may_be_innocent and self._stops[self.chunk] < _STOPS:
            self.close()
            self.give(self.chunk)
        elif self.beacon.busy:
            raise crash(self.chunk, self.beacon, cause)
        else:
            raise RunError(f"Workers die as they start: the last {cause}.")

    def _check_time(self) -> None:
        assert self.chunk is not None
        timeout = self._terms.timeout
        if timeout is None:
            if self._mention_slow:
                self._stopwatch.mention_if_slow()
            return
        allowance = _PREPARATION_SECONDS if self.beacon.replication is None else 0
        if self._stopwatch.seconds() > timeout + allowance:
            raise crash(self.chunk, self.beacon, f"did not end within timeout = {timeout:g} s")

    def run(self, chunk: Chunk, is_wanted: Callable[[], bool]) -> ChunkResult:
        """Run a chunk, and wait for it as long as it is wanted."""
        self.give(chunk)
        while is_wanted():
            self.pipe.poll(_LOOK_SECONDS)
            if outcome := self.poll():
                return outcome
        raise RunError("The run has ended.")

    def close(self) -> None:
        """End the process. An idle one is first asked to, so that it tidies up after pools that it opened."""
        if self._process is not None and self.chunk is None:
            with suppress(OSError):
                self.pipe.send(None)
                wait([self._process.sentinel], _FAREWELL_SECONDS)
        self._process = None
        self._stack.close()


class Workers:
    """Worker processes on this machine, as a back end. `size` may grow while it runs."""

    def __init__(self, cargo: Cargo, timeout: float | None, mention_slow: bool) -> None:
        self.size = 1
        self._cargo = cargo
        self._terms = WorkerTerms(timeout)
        self._mention_slow = mention_slow
        self._workers: list[Worker] = []

    def run(self, backlog: Backlog) -> Generator[ChunkResult, None, None]:
        try:
            while not backlog.overdue and self._hand_out(backlog):
                busy = self._busy
                wait([worker.pipe for worker in busy], _LOOK_SECONDS)
                for worker in busy:
                    if outcome := worker.poll():
                        yield outcome
        except KeyboardInterrupt as interruption:
            for worker in self._busy:
                if self._mention_slow and worker.beacon.busy:
                    note_place(interruption, worker.beacon)
            raise
        finally:
            if self._busy:
                self.close()

    @property
    def _busy(self) -> list[Worker]:
        return [worker for worker in self._workers if worker.chunk]

    def _hand_out(self, backlog: Backlog) -> bool:
        """Give each idle worker a chunk. Returns whether any is now busy."""
        while len(self._workers) < self.size:
            self._workers.append(Worker(self._cargo, self._terms, self._mention_slow))
        seconds = chunk_seconds(_CHUNK_SECONDS, self._terms.timeout)
        for worker in self._workers:
            if worker.chunk is None and (chunk := backlog.take(seconds, self.size)):
                worker.give(chunk)
        return bool(self._busy)

    def close(self) -> None:
        """End the processes. New ones start if it runs again."""
        while self._workers:
            self._workers.pop().close()
