"""Choosing where replications run, and running those that are missing."""

from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Any, Protocol, Self

from simstudy.arrays import Array
from simstudy.errors import InputError
from simstudy.parallel import machine, modules, processes
from simstudy.parallel.backlog import Backlog, Timing
from simstudy.parallel.host import Host
from simstudy.parallel.parcel import Parcel
from simstudy.parallel.placement import DASK, PROCESSES, THREADS, Placement
from simstudy.parallel.reach import Reach
from simstudy.parallel.work import Chunk, ChunkResult, Unit, Work

Progress = Callable[[float, float | None], None]  # the share done, and the seconds left if known
Receive = Callable[[Any, Array, Any], None]  # a unit, some of its replications, and their batch

# The seconds of work left that repay starting each kind of worker.
_THREAD_SECONDS = 0.1
_FORK_SECONDS = 0.3
_INTERPRETER_SECONDS = 3.0

_TRIAL_SECONDS = 0.05  # of work, before which the estimate of what is left is mostly overhead
_INTERPRETED_SECONDS = 5e-4  # of a shipped replication, at most, hold the interpreter's lock
_SHARED_BYTES = 2**25  # above which it costs too much for each process to prepare its own copy


class Backend(Protocol):
    size: int  # how many chunks it runs at once

    def run(self, backlog: Backlog) -> Generator[ChunkResult, None, None]:
        """Run chunks until the backlog hands out no more."""

    def close(self) -> None: ...


class Executor:
    """Runs some work's replications. Use it in a `with` block, which ends its workers.

    Where no back end is named, shipped parts start in the calling thread, and a user's code in one worker process,
    which can die without taking the caller with it. Either spreads to more cores once the work left repays it.
    A user's code runs in the caller's own process if a worker would behave differently: see `_suits_worker`.

    Args:
        work: What is run.
        placement: Where it may run.
        memory: The bytes that replications share, and the bytes that each needs while it runs.
    """

    def __init__(self, work: Work, placement: Placement, memory: tuple[int, int] = (0, 0)) -> None:
        self._work = work
        self._placement = placement
        self._memory = memory
        self._reach = Reach.of(work)
        self._can_fork = processes.can_fork()
        self._stack = ExitStack()
        self._timings: dict[Unit, Timing] = {}
        self._backend: Backend | None = None
        self._is_warm = False
        self._seconds_spent = 0.0
        self._longest = 0.0  # the most seconds of work that have been seen to be left
        self._longest_interpreted = 0.0
        self._repeated: set[Unit] = set()
        self._has_side_effects = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    @property
    def pace(self) -> dict[Unit, float]:
        """The wall seconds that a replication of each unit has lately taken, over all workers."""
        return {unit: timing.each / self._size for unit, timing in self._timings.items()}

    @property
    def _size(self) -> int:
        return self._backend.size if self._backend else 1

    def fill(
        self,
        missing: Mapping[Any, Array],
        receive: Receive,
        progress: Progress | None = None,
        deadline: float | None = None,
    ) -> None:
        """Run replications, and pass each batch to `receive` as it comes, in this thread and in any order.

        Args:
            missing: The numbers of the replications to run, by unit.
            receive: Takes each batch. It may raise to stop the run.
            progress: Is told how far the work is.
            deadline: The `time.monotonic()` at which to return, with the rest not done.

        Raises:
            Crash: A replication ended its process, ran out of memory or overran the timeout.
        """
        backlog = Backlog(missing, self._timings, deadline)
        while backlog:
            with closing(self._stint(backlog)) as outcomes:
                for outcome in outcomes:
                    receive(outcome.chunk.unit, outcome.chunk.replications, outcome.batch)
                    if progress:
                        self._report(backlog, progress)

    def _stint(self, backlog: Backlog) -> Generator[ChunkResult, None, None]:
        """Run on one back end, until the work is done or another suits it better."""
        backend = self._backend = self._choose()
        backlog.paused = False
        is_outdated = False
        with closing(backend.run(backlog)) as outcomes:
            for outcome in outcomes:
                if outcome.side_effects and self._keeps_side_effects:
                    outcome = self._repeat_in_caller(outcome.chunk)
                    is_outdated = True
                modules.adopt(outcome.readings)
                backlog.record(outcome)
                self._learn(outcome, backlog)
                backlog.paused = is_outdated or self._choose() is not backend
                yield outcome
        if is_outdated:
            backend.close()  # the next fork copies the caller's objects as they now are

    def _repeat_in_caller(self, chunk: Chunk) -> ChunkResult:
        """Give the caller the changes that a chunk made in a worker, now that it is known not to crash.

        A cache is filled once for each unit. Code that changes something again, such as a counter, stays here.
        """
        if chunk.unit in self._repeated:
            self._has_side_effects = True
        self._repeated.add(chunk.unit)
        return self._host.run_alone(chunk)

    def _learn(self, outcome: ChunkResult, backlog: Backlog) -> None:
        if self._is_warm:  # the first chunk pays for imports and compilation
            self._seconds_spent += outcome.seconds
        self._is_warm = True
        if self._seconds_spent > _TRIAL_SECONDS:
            interpreted = min(backlog.seconds_left, _INTERPRETED_SECONDS * backlog.count_left)
            self._longest = max(self._longest, backlog.seconds_left)
            self._longest_interpreted = max(self._longest_interpreted, interpreted)

    def _report(self, backlog: Backlog, progress: Progress) -> None:
        if backlog.share_done is None:
            progress(0.0, None)
        else:
            progress(backlog.share_done, backlog.seconds_left / self._size)

    def _choose(self) -> Backend:
        """The back end that suits the work as it is now known, set to the right size."""
        backend = self._placement.backend
        if self._warms_up_here:
            return self._in_caller(threads=False)
        if backend == DASK:
            return self._cluster
        if backend == PROCESSES:
            return self._in_workers(spread=True)
        if backend == THREADS:
            return self._in_caller(threads=True)
        if self._placement.timeout or (self._work.runs_user_code and self._suits_worker):
            return self._in_workers(spread=self._longest > self._start_seconds)
        if self._repays_processes:
            return self._in_workers(spread=True)
        return self._in_caller(threads=not self._work.runs_user_code and self._longest > _THREAD_SECONDS)

    @property
    def _warms_up_here(self) -> bool:
        """Shipped parts fill numba's cache in a first chunk, so that workers do not all compile the same code."""
        elsewhere = self._placement.scheduler or self._placement.timeout
        return not (self._is_warm or self._work.runs_user_code or elsewhere)

    @property
    def _suits_worker(self) -> bool:
        """Whether the caller could not tell that a user's code ran in another process.

        It could if the code appends to its lists or writes to its open files. Where forking is unsafe, a new
        interpreter suits a study file's modules, but would have to rebuild the caller's own functions from pickles.
        """
        if self._reach.holds_resources or self._has_side_effects:
            return False
        return self._can_fork or not self._reach.comes_from_caller

    @property
    def _keeps_side_effects(self) -> bool:
        """They are given up for a long run's speed, or when the user asks for workers."""
        asked = self._placement.backend or self._placement.timeout
        return self._work.runs_user_code and not asked and not self._repays_processes

    @property
    def _repays_processes(self) -> bool:
        """Whether work that is running in the caller should move. Only processes share the interpreter's work."""
        if self._work.runs_user_code:
            is_long = self._longest > _INTERPRETER_SECONDS and not self._reach.holds_resources
        else:
            is_long = self._longest_interpreted > self._start_seconds and self._memory[0] < _SHARED_BYTES
        return is_long and self._process_count > 1 and self._travels

    @property
    def _start_seconds(self) -> float:
        return _FORK_SECONDS if self._can_fork else _INTERPRETER_SECONDS

    def _in_caller(self, threads: bool) -> Backend:
        self._host.size = self._thread_count if threads else 1
        return self._host

    def _in_workers(self, spread: bool) -> Backend:
        self._workers.size = self._process_count if spread else 1
        return self._workers

    @cached_property
    def _thread_count(self) -> int:
        return machine.workers(self._placement.limit, *self._memory, processes=False)

    @cached_property
    def _process_count(self) -> int:
        return machine.workers(self._placement.limit, *self._memory, processes=True)

    @cached_property
    def _parcel(self) -> Parcel:
        return Parcel.pack(self._work, self._reach)

    @cached_property
    def _travels(self) -> bool:
        try:
            return bool(self._can_fork or self._parcel)
        except InputError:
            return False

    @cached_property
    def _host(self) -> Host:
        return self._stack.enter_context(closing(Host(self._work, self._reach)))

    @cached_property
    def _workers(self) -> Backend:
        from simstudy.parallel.workers import Workers

        cargo = (self._work, self._reach) if self._can_fork else self._parcel
        workers = Workers(cargo, self._placement.timeout, mention_slow=self._work.runs_user_code)
        return self._stack.enter_context(closing(workers))

    @cached_property
    def _cluster(self) -> Backend:
        from simstudy.parallel.cluster import Cluster

        placement = self._placement
        jobs = placement.limit if placement.scheduler else self._process_count
        cluster = Cluster(self._work, self._parcel, placement.timeout, placement.scheduler, jobs)
        return self._stack.enter_context(closing(cluster))
