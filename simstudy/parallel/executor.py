"""Running the replications that a study lacks, in the place that `Placement.where` gives."""

import math
import sys
import time
import warnings
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Any, Self

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import say
from simstudy.parallel import machine, modules
from simstudy.parallel.backlog import Backlog
from simstudy.parallel.checks import in_pieces, require_repeatable
from simstudy.parallel.placement import CALLING_THREAD, FASTEST, PROCESSES, THREADS, Code, Placement
from simstudy.parallel.runner import Runner
from simstudy.parallel.warned import Issued
from simstudy.parallel.work import Cell, Chunk, Done, Pool, Unspreadable, Work, WorkerLost

Progress = Callable[[float, float | None], None]  # the share done, and the seconds left if known

_THREAD_SECONDS = 0.1  # of work, which repay starting threads
_PROCESS_SECONDS = 5.0  # of work for each thread, which repay starting processes
_TRIAL_SECONDS = 1.0  # for which threads run before they are judged
_BUSY_SHARE = 0.65  # of their time; threads that are less busy are waiting for the interpreter
_SHARED_BYTES = 2**25  # above which it costs too much for each process to prepare its own copy
_LONG_SECONDS = 20  # a run of this length is told that it could use every core
_AS_OWN_LOOP = "jobs=1, with no backend or timeout"


class Executor:
    """Runs a study's replications. Use it in a `with` block.

    Args:
        work: What is run.
        placement: What the user asked for.
        memory: The bytes that replications share, and the bytes that each needs while it runs.
        checked: Whether a user's code must prove repeatable before it is spread.

    Attributes:
        pace: The seconds that a replication of each cell has lately taken.
    """

    def __init__(self, work: Work, placement: Placement, memory: tuple[int, int], checked: bool = True) -> None:
        self.pace: dict[Cell, float] = {}
        self._work = work
        self._placement = placement
        self._memory = memory
        self._checked = checked
        self._may_move = placement.where(work.code) == FASTEST
        self._where = CALLING_THREAD
        self._wanted = CALLING_THREAD if self._may_move else placement.where(work.code)
        self._runner = Runner(work.code, np.geterr())
        self._pool: Pool | None = None
        self._stack = ExitStack()
        self._since = time.monotonic()  # of the last move
        self._busy = time.process_time()  # at that time
        self._may_advise = work.code == Code.FROM_CALLER and not placement.is_asked
        self._warnings: dict[tuple[str, int], Issued] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()
        for issued in self._warnings.values():
            warnings.warn_explicit(*issued)

    @property
    def size(self) -> int:
        """How many chunks run at once."""
        return self._pool.size if self._pool else 1

    def fill(
        self,
        missing: Mapping[Any, Array],
        receive: Callable[[Any], None],
        progress: Progress | None = None,
        deadline: float | None = None,
    ) -> None:
        """Run replications, and pass each chunk's results to `receive` as they come, in this thread.

        Args:
            missing: The numbers of the replications to run, by cell.
            receive: Takes the results.
            progress: Is told how far the work is.
            deadline: The `time.monotonic()` at which to return, with the rest not done.

        Raises:
            Crash: A replication ended its worker, ran out of memory or overran the timeout.
        """
        backlog = Backlog(missing, self.pace, deadline)
        with modules.importable(self._work.modules):
            while backlog:
                if self._wanted != self._where:
                    self._move(self._wanted, missing)
                backlog.paused = False
                with closing(self._stint(backlog)) as finished:
                    for chunk, done in finished:
                        backlog.record(chunk, done.seconds)
                        receive(done.results)
                        self._take_note(done, backlog, progress)

    def _stint(self, backlog: Backlog) -> Generator[tuple[Chunk, Done], None, None]:
        """Run chunks in the present place, until they run out or the work is to move."""
        if self._pool is None:
            for number, chunk in backlog.chunks(1, in_order=not self._may_move and backlog.deadline == math.inf):
                del backlog.unfinished[number]
                yield chunk, self._runner.run(chunk)
            return
        try:
            with closing(self._pool.run(backlog.chunks(self.size), deadline=backlog.deadline)) as results:
                for number, dones in results:
                    chunk = backlog.unfinished.pop(number)
                    yield from ((chunk, done) for done in dones)
        except WorkerLost:
            while backlog.unfinished:
                yield from in_pieces(self._pool, backlog.unfinished.pop(min(backlog.unfinished)))

    def _take_note(self, done: Done, backlog: Backlog, progress: Progress | None) -> None:
        for issued in done.warnings:
            self._warnings.setdefault((issued.filename, issued.lineno), issued)
        if progress:
            progress(*backlog.progress(self.size))
        if self._may_move:
            self._wanted = self._faster_place(backlog)
            backlog.paused = self._wanted != self._where
        elapsed = time.monotonic() - self._since
        if self._may_advise and elapsed > _LONG_SECONDS / 10 and elapsed + backlog.seconds_left > _LONG_SECONDS:
            say("This run uses one core, as your own loop would. jobs=-1 would use every core.")
            self._may_advise = False

    def _faster_place(self, backlog: Backlog) -> str:
        """Code without side effects starts here, goes to threads, and on to processes if the threads stand idle."""
        if self._where == CALLING_THREAD:
            repays = backlog.spent and backlog.spent + backlog.seconds_left > _THREAD_SECONDS
            return THREADS if repays and backlog else CALLING_THREAD
        elapsed = time.monotonic() - self._since
        is_idle = elapsed > _TRIAL_SECONDS and time.process_time() - self._busy < _BUSY_SHARE * self.size * elapsed
        repays = backlog.seconds_left > _PROCESS_SECONDS * self.size and self._memory[0] < _SHARED_BYTES
        return PROCESSES if is_idle and repays else THREADS

    def _move(self, where: str, missing: Mapping[Cell, Array]) -> None:
        """Spread the work, unless a user's code would give other results there."""
        try:
            pool = self._new_pool(where)
            if pool and self._checked and self._work.code > (Code.COMPILED if where == THREADS else Code.SHIPPED):
                is_callers = self._work.code != Code.FROM_FILE and where != THREADS
                require_repeatable(pool, missing, self._runner if is_callers else None)
        except Unspreadable as error:
            if self._placement.is_asked and not self._may_move:
                raise Unspreadable(f"{error} To run it as your own loop would, use {_AS_OWN_LOOP}.") from None
            say(f"{error} So the run goes on in one process.")
            pool = None
        if pool:
            self._pool = pool
            self._where = where
        self._wanted = self._where
        self._may_move &= pool is not None and where == THREADS
        self._since = time.monotonic()
        self._busy = time.process_time()

    def _new_pool(self, where: str) -> Pool | None:
        """None if the work may choose its place, and has nothing to gain from this one."""
        from simstudy.parallel.job import Job
        from simstudy.parallel.workers import Threads, Workers

        placement = self._placement
        size = machine.workers(placement.limit, *self._memory, processes=where == PROCESSES)
        if self._may_move and (size == 1 or (where == THREADS and _aborts_in_threads())):
            return None
        if where == THREADS:
            return Threads(self._runner, size)
        job = Job.of(self._work, placement.timeout)
        if where == PROCESSES:
            return Workers(job, size)

        from simstudy.parallel.cluster import Cluster

        jobs = placement.limit if placement.scheduler else size
        return Cluster(self._work, job, placement.scheduler, jobs, self._stack)


def _aborts_in_threads() -> bool:
    """numba's `workqueue` layer ends the process if two threads enter `parallel=True` code."""
    with suppress(KeyError, ValueError):  # no such code has been compiled
        return bool(sys.modules["numba"].threading_layer() == "workqueue")
    return False
