"""Where a study's replications run. The rule reads what the code is and what the user asked for, and nothing else."""

import importlib.util
import math
from dataclasses import dataclass
from enum import IntEnum

from simstudy import limits
from simstudy.errors import require, require_between, require_count, require_option, require_used

THREADS = "threads"
PROCESSES = "processes"
DASK = "dask"
BACKENDS = (THREADS, PROCESSES, DASK)

CALLING_THREAD = "the calling thread"
FASTEST = "threads or processes, whichever is faster"


class Code(IntEnum):
    """What a part of a study is made of. A study counts as the highest kind among its parts."""

    SHIPPED = 0
    COMPILED = 1  # a user's numba function, which can have no side effects
    FROM_FILE = 2  # Python code that a study file names
    FROM_CALLER = 3  # a Python function or object that was passed in


@dataclass(frozen=True)
class Placement:
    """What the user asked for. Constructing one checks its values; `check` also looks for what they name.

    Attributes:
        jobs: The most replications that run at once; -1 is one for each core.
        backend: "threads", "processes" or "dask".
        scheduler: The address of a running Dask scheduler.
        timeout: The seconds that one replication may take.
    """

    jobs: int | None = None
    backend: str | None = None
    scheduler: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs != -1:
            require_count("jobs", self.jobs, 1, limits.JOBS)
        if self.backend is not None:
            require_option("backend", self.backend, BACKENDS)
        require_used(self.backend == DASK or not self.scheduler, "scheduler", "needs backend=dask.")
        if self.timeout is not None:
            require_between("timeout", self.timeout, 0, math.inf)
            in_threads = self.backend == THREADS or (self.backend == DASK and not self.scheduler)
            require(not in_threads, "timeout", f"cannot stop a thread. Leave out backend={self.backend}.")

    def where(self, code: Code) -> str:
        """The place for code of this kind: one of `BACKENDS`, `CALLING_THREAD` or `FASTEST`."""
        if self.backend in (PROCESSES, DASK):
            return self.backend
        if self.timeout:
            return PROCESSES
        if self.jobs == 1:
            return CALLING_THREAD
        if self.backend == THREADS:
            return THREADS
        if code <= Code.COMPILED:
            return FASTEST
        if code == Code.FROM_FILE or self.jobs:
            return PROCESSES
        return CALLING_THREAD

    @property
    def is_asked(self) -> bool:
        """Whether the user has said anything about where to run."""
        return self != Placement()

    @property
    def limit(self) -> int | None:
        """The number of jobs, if one was given."""
        return None if self.jobs == -1 else self.jobs

    def check(self) -> None:
        """Refuse, before any work, a back end that is not installed or cannot be used."""
        if self.backend != DASK:
            return
        installed = importlib.util.find_spec("distributed")
        require(installed, "backend", "= dask needs the extra `dask`: pip install 'dask[distributed]'.")
        if self.scheduler:
            from simstudy.parallel import dask_client

            dask_client.check(self.scheduler)
