"""Where a study runs. None of it changes a result."""

import importlib.util
import math
from dataclasses import dataclass

from simstudy import limits
from simstudy.errors import require, require_between, require_count, require_option, require_used

THREADS = "threads"
PROCESSES = "processes"
DASK = "dask"
BACKENDS = (THREADS, PROCESSES, DASK)


@dataclass(frozen=True)
class Placement:
    """Constructing one checks its values; `check` also looks for what they name.

    Attributes:
        jobs: The most replications that run at once. None or -1 means one for each core.
        backend: "threads", "processes" or "dask"; None chooses by the work.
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
            require(self.backend != THREADS, "timeout", "cannot stop a thread. Leave out backend=threads.")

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
            from simstudy.parallel import cluster

            cluster.check(self.scheduler)
