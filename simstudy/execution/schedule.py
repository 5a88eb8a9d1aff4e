"""Which replications are still missing, and running them in chunks of a steady duration."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack

import numpy as np

from simstudy.analysis import precision
from simstudy.analysis.curve import from_replications
from simstudy.arrays import Array
from simstudy.errors import RunError, shorten
from simstudy.execution import backends, machine
from simstudy.execution.tasks import Portable, Sizes, replicate
from simstudy.storage.store import Store, Table

Progress = Callable[[float, float | None], None]  # the share done, and the seconds left if known
_CHUNK_SECONDS = {"threads": 0.03, "processes": 0.15, "dask": 0.4}
_OVERHEAD = 5e-4  # seconds of a shipped replication, at most, that hold the interpreter
_SHARED = 2**25  # bytes
_DEATHS = 4  # of workers in a row, with nothing finished in between


class Schedule:
    """Fills a store. Each outcome depends on its seed, size and replication alone, so all the rest is free."""

    def __init__(self, portable: Portable, store: Store, progress: Progress) -> None:
        self.portable, self.study, self.store, self.progress = portable, portable.study, store, progress
        sizes = self.study.sizes
        self.units: list[Sizes] = [sizes] if self.study.settings.nested else [(n,) for n in sizes]
        self.pace: dict[Sizes, float] = {}  # seconds per replication
        self.left: dict[Sizes, int] = {}
        self.backend, self.jobs = "threads", 0

    def run(self) -> None:
        settings, sizes = self.study.settings, np.array(self.study.sizes)
        counts: Array | None = np.full(
            len(sizes), precision.FIRST_ROUND if settings.precision else settings.replications
        )
        with ExitStack() as self._stack:
            self._stack.callback(self.store.flush)
            while counts is not None:
                self._fill(counts)
                if not settings.precision:
                    return
                table = self.store.table  # only this round's rows, so that a resumed run decides as the first did
                rows = table["replication"] < counts[sizes.searchsorted(table["n"])]
                pairing = table["replication"][rows] if settings.nested else None
                curve = from_replications(table["n"][rows], table["loss"][rows], self.study.loss.quantile, pairing)
                costs = np.array([self.study.cost(n) for n in self.study.sizes])
                counts = precision.next_counts(curve, costs, settings.precision, settings.budget)

    def _missing(self, counts: Array) -> dict[Sizes, Array]:
        table, wanted = self.store.table, dict(zip(self.study.sizes, counts))
        missing = {
            unit: np.setdiff1d(np.arange(wanted[unit[-1]]), table["replication"][table["n"] == unit[-1]])
            for unit in self.units
        }
        self.left = {unit: len(replications) for unit, replications in missing.items()}
        self._wanted = {unit: int(wanted[unit[-1]]) for unit in self.units}
        return {unit: replications for unit, replications in missing.items() if len(replications)}

    def _fill(self, counts: Array) -> None:
        deaths = 0
        while missing := self._missing(counts):
            if not self.jobs:
                self._start(missing)
                continue
            before = sum(self.left.values())
            try:
                self._dispatch(missing)
            except Exception as error:
                if not isinstance(error, BrokenExecutor) and type(error).__name__ != "KilledWorker":
                    raise
                deaths = deaths + 1 if sum(self.left.values()) == before else 0
                if deaths == _DEATHS:
                    raise RunError(
                        f"Workers keep dying, perhaps for lack of memory or in compiled code: {shorten(error, 150)}"
                    ) from error

    def _start(self, missing: dict[Sizes, Array]) -> None:
        """Choose the back end. A first replication here also fills numba's cache before workers need it."""
        study, settings = self.study, self.study.settings
        elsewhere = settings.scheduler or (study.runs_user_code and settings.backend)
        timed = study.runs_user_code and not settings.backend
        for unit in list(missing)[: 0 if elsewhere else None if timed else 1]:
            self._receive(*replicate(self.portable, unit, missing[unit][:1]))
            if len(self.pace) == 1 and len(missing[unit]) > 1:  # the first paid for compiling and imports
                self._receive(*replicate(self.portable, unit, missing[unit][1 : 2 if timed else 4]))
            if self._seconds_left() > 5 * backends.start_up_cost(self.study.runs_user_code):
                break
        self.backend = settings.backend or self._cheaper_backend()
        jobs = machine.workers(study, self.backend != "threads")
        if timed and self.backend == "threads":  # a user's code need not be thread-safe
            jobs = 1
        workers = backends.using(self.backend, jobs, settings.scheduler, fresh=study.runs_user_code)
        self.jobs = self._stack.enter_context(workers)

    def _cheaper_backend(self) -> str:
        """Threads share compiled work and start at once. Only processes share the interpreter's work."""
        if self.study.runs_user_code:
            interpreted = self._seconds_left()
        else:
            interpreted = min(*self.pace.values(), _OVERHEAD) * sum(self.left.values())
            interpreted *= self.study.memory()[0] < _SHARED  # or each process would prepare it all again
        worth_it = (
            interpreted > backends.start_up_cost(self.study.runs_user_code)
            and machine.workers(self.study, processes=True) > 1
        )
        return "processes" if worth_it and self.portable.travels() else "threads"

    def _chunks(self, missing: dict[Sizes, Array]) -> Iterator[tuple[Sizes, Array]]:
        """All sizes advance together, so that short, interpreter-bound work overlaps long compiled work."""
        sent = dict.fromkeys(reversed(missing), 0)
        while sent:
            unit = min(sent, key=lambda unit: sent[unit] / len(missing[unit]))
            steady = _CHUNK_SECONDS[self.backend] / max(self.pace.get(unit, np.inf), 1e-7)
            size = max(1, int(min(steady, (len(missing[unit]) - sent[unit]) / self.jobs + 1)))
            yield unit, missing[unit][sent[unit] : sent[unit] + size]
            sent[unit] += size
            if sent[unit] >= len(missing[unit]):
                del sent[unit]

    def _dispatch(self, missing: dict[Sizes, Array]) -> None:
        from joblib import Parallel, delayed

        tasks = (delayed(replicate)(self.portable, *chunk) for chunk in self._chunks(missing))
        results = Parallel(return_as="generator_unordered", batch_size=1)(tasks)
        try:
            for result in results:
                self._receive(*result)
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that an interruption drops
                results.close()

    def _seconds_left(self) -> float:
        return sum(self.pace.get(unit, 0) * count for unit, count in self.left.items())

    def _receive(self, unit: Sizes, table: Table, pace: float) -> None:
        self.store.add(table)
        self.pace[unit] = pace
        self.left[unit] -= len(table["n"]) // len(unit)
        total = sum(self.pace.get(unit, 0) * count for unit, count in self._wanted.items())
        known = all(unit in self.pace for unit, count in self.left.items() if count)
        self.progress(
            1 - self._seconds_left() / total if known and total else 0,
            self._seconds_left() / max(self.jobs, 1) if known else None,
        )
