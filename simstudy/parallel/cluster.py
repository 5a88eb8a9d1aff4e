"""A Dask cluster as the place where chunks run."""

import math
import pickle
import sys
import time
import warnings
from collections.abc import Iterable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import cloudpickle

from simstudy.arrays import Array
from simstudy.errors import RunError, say
from simstudy.parallel import dask_client, modules, warned
from simstudy.parallel.job import Job, pickled
from simstudy.parallel.work import Chunk, Done, Numbered, Unspreadable, Work, WorkerLost

_EMPTY_SECONDS = 600  # for which a cluster may have no workers, as when they wait in a batch queue
_CENSUS_SECONDS = 0.5  # at most, between counts of the cluster's threads
_POLL_SECONDS = 0.01
_QUEUED = 2  # tasks for each thread, so that none waits for the client


class Cluster:
    """Keeps as many tasks in flight as the cluster has threads for, however that number changes.

    Args:
        work: What is run.
        job: The same, pickled.
        address: The scheduler's; None starts a cluster on this machine.
        jobs: The most chunks that may run at once; None for as many as the cluster can.
        stack: Closes the connection when the run ends.
    """

    def __init__(self, work: Work, job: Job, address: str | None, jobs: int | None, stack: ExitStack) -> None:
        self.size = 1
        self._jobs = jobs
        self._timeout = job.timeout
        cluster = address or stack.enter_context(dask_client.local_cluster(jobs or 1))
        self._client = stack.enter_context(dask_client.connect(cluster))
        with suppress(Unspreadable):
            job = replace(job, pickles=(*job.pickles, _with_own_modules(work)))
        with warnings.catch_warnings(action="ignore"):  # of its size; unlike scattered data, a task outlives workers
            self._job = self._client.submit(pickle.loads, pickle.dumps(job), key=f"study-{job.name}")

    def run(self, chunks: Iterable[tuple[int, Chunk]], times: int = 1, deadline: float = math.inf) -> Numbered:
        """Run each chunk `times` over. Other machines have other clocks, so the `deadline` only ends the waiting."""
        from distributed import KilledWorker

        chunks = iter(chunks)
        flying: dict[Any, int] = {}
        try:
            while time.monotonic() < deadline:
                room = self._room()
                for number, chunk in islice(chunks, max(room - len(flying), 0)):
                    arguments = pickle.dumps((chunk.cell.key, chunk.replications, times))
                    flying[self._client.submit(_run_on_cluster, self._job, arguments, pure=False)] = number
                if not flying:
                    return
                for future in self._finished(flying):
                    yield flying.pop(future), future.result()
        except KilledWorker as error:
            or_timeout = f", or did not end within timeout = {self._timeout:g} s" if self._timeout else ""
            raise WorkerLost(f"killed every Dask worker that ran it{or_timeout}") from error
        except (OSError, CancelledError) as error:
            raise RunError("The Dask scheduler was lost, or has cancelled the run's tasks.") from error
        finally:
            for future in flying:
                future.release()

    def _finished(self, flying: Iterable[Any]) -> list[Any]:
        """The tasks that have ended, after a short wait for one. The cluster may grow or go meanwhile."""
        end = time.monotonic() + _CENSUS_SECONDS
        while not (finished := [future for future in flying if future.done()]) and time.monotonic() < end:
            time.sleep(_POLL_SECONDS)
        return finished

    def _room(self) -> int:
        """How many tasks may be in flight. It waits for a cluster that has no workers."""
        if self._client.status != "running":
            raise ConnectionError("the connection has closed")
        if not (threads := sum(self._client.nthreads().values())):
            say(f"The Dask cluster has no workers. The run waits up to {_EMPTY_SECONDS} s for one.")
            try:
                self._client.wait_for_workers(1, timeout=_EMPTY_SECONDS)
            except TimeoutError:
                raise RunError(f"The Dask cluster has had no workers for {_EMPTY_SECONDS} s.") from None
        self.size = max(1, min(threads, self._jobs or threads))
        return self._jobs or _QUEUED * self.size


def _with_own_modules(work: Work) -> Array:
    """The study with the code of the user's own modules in it, for workers that cannot import them."""
    own = [module for module in list(sys.modules.values()) if modules.users_location(module)]
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in {module for module in own if module.__name__ in sys.modules.keys() - registered}:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return pickled((work, warned.raising_filters()))


def _run_on_cluster(job: Job, arguments: bytes) -> list[Done]:
    """The arguments come as a pickle, since Dask would take a tuple among them for a task or a key."""
    return job.run(*pickle.loads(arguments))
