"""A study on its way to another process, and what a worker does with it."""

import os
import pickle
import platform
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from simstudy.arrays import Array
from simstudy.errors import require, shorten
from simstudy.parallel import modules, warned
from simstudy.parallel.modules import Modules
from simstudy.parallel.placement import Code
from simstudy.parallel.runner import Runner
from simstudy.parallel.watchdog import watchdog
from simstudy.parallel.work import Chunk, Done, Unspreadable, Work


def _this_process() -> tuple[str, int]:
    return platform.node(), os.getpid()


def pickled(value: Any) -> Array:
    """A pickle as an array, which joblib maps into its workers once where it is large."""
    try:
        return np.frombuffer(cloudpickle.dumps(value), np.uint8)
    except Exception as error:
        raise Unspreadable(f"Your code cannot be sent to other processes: {shorten(error, 200)}.") from error


@dataclass(frozen=True)
class Job:
    """A study, with those of the caller's settings that its code can notice.

    Attributes:
        name: Tells it from the other jobs that a worker sees.
        caller: The machine and the process that sent it.
        modules: Those of its study files.
        pickles: The study and the warning filters. A worker takes the first whose modules it can import.
        errstate: numpy's treatment of floating-point errors.
        timeout: The seconds after which a replication ends its worker.
    """

    name: str
    caller: tuple[str, int]
    modules: Sequence[Modules]
    pickles: tuple[Array, ...]
    errstate: dict[str, Any]
    timeout: float | None

    @classmethod
    def of(cls, work: Work, timeout: float | None) -> "Job":
        """Pickle a study, whose modules must be importable."""
        pickles = (pickled((work, warned.raising_filters())),)
        return cls(uuid.uuid4().hex, _this_process(), work.modules, pickles, dict(np.geterr()), timeout)

    @property
    def is_at_home(self) -> bool:
        """Whether this is the caller's own process, as where joblib cannot start workers or Dask runs in threads."""
        return self.caller == _this_process()

    def run(self, key: Any, replications: Array, times: int = 1, deadline: float = np.inf) -> list[Done]:
        """In a worker: run some replications of a cell, `times` over; or not at all after the `deadline`."""
        if time.monotonic() > deadline:
            return []
        require(not (self.timeout and self.is_at_home), "timeout", "needs worker processes, and these are threads.")
        with modules.importable(self.modules):
            work, filters, runner = self._unpacked()
            alone = _python_code_lock if work.code > Code.COMPILED else nullcontext()
            with alone, self._filtering(filters):
                chunk = Chunk(runner.prepared(work.cell(key)), replications)
                return [self._within_timeout(runner, chunk) for _ in range(times)]

    def _unpacked(self) -> "_Unpacked":
        with _unpacking_lock:
            if self.name not in _unpacked:
                work, filters = self._unpickled()
                _unpacked.clear()
                _unpacked[self.name] = _Unpacked(work, filters, Runner(work.code, self.errstate))
            return _unpacked[self.name]

    def _unpickled(self) -> tuple[Work, list[tuple]]:
        for own in self.modules:
            own.require_unchanged()
        for each in self.pickles:
            try:
                return pickle.loads(each.data)
            except Exception as error:
                problem = f"{type(error).__name__}: {shorten(error, 200)}"
        raise Unspreadable(f"A worker cannot load your code ({problem}).")

    @contextmanager
    def _filtering(self, filters: list[tuple]) -> Iterator[None]:
        """Warnings that are errors in the caller are errors here."""
        with ExitStack() as stack:
            if filters and not self.is_at_home:
                stack.enter_context(warnings.catch_warnings())
                warned.set_filters(filters)
            yield

    def _within_timeout(self, runner: Runner, chunk: Chunk) -> Done:
        with watchdog(self.timeout) if self.timeout else nullcontext() as restart:
            done = runner.run(chunk, on_start=restart)
        sys.stdout.flush()
        return done


class _Unpacked(NamedTuple):
    work: Work
    filters: list[tuple]
    runner: Runner


_unpacked: dict[str, _Unpacked] = {}  # a worker's latest job, by its name
_unpacking_lock = threading.Lock()
_python_code_lock = threading.Lock()  # a Dask worker's threads share the global random states
