"""A Dask cluster as a back end.

Each Dask thread hands its chunks to a supervised process of its own. A replication that crashes or hangs thus leaves
the cluster whole, and no two replications share an interpreter.
"""

import logging
import pickle
import threading
import time
import uuid
import warnings
from collections import defaultdict
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from typing import Any

import simstudy
from simstudy.errors import InputError, RunError, shorten
from simstudy.parallel.backlog import Backlog
from simstudy.parallel.beacon import say
from simstudy.parallel.child import WorkerTerms
from simstudy.parallel.parcel import Parcel
from simstudy.parallel.work import Chunk, ChunkResult, Crash, Work
from simstudy.parallel.workers import Worker, chunk_seconds

_CHUNK_SECONDS = 0.4
_POLL_SECONDS = 0.01
_CENSUS_SECONDS = 0.5  # between counts of the cluster's threads
_EMPTY_SECONDS = 600  # for which a cluster may have no workers, as when they wait in a batch queue
_IDLE_SECONDS = 120  # after which a process that a lost client left on the cluster ends
_QUEUED = 2  # tasks for each thread, so that none waits for the client

_idle: defaultdict[str, list[Worker]] = defaultdict(list)  # on a Dask worker: its processes, by run
_idle_lock = threading.Lock()


def check(address: str) -> None:
    """Refuse a cluster that cannot be reached, or whose workers have another simstudy or none."""
    with _connect(address) as client:
        for worker, problem in client.run(_remote(None)).items():
            if problem:
                raise InputError(f"The Dask worker {worker} {problem}.")


def _connect(address: Any) -> Any:
    with warnings.catch_warnings():  # importing it adds filters
        from distributed import Client
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler = {shorten(address)} cannot be reached: {shorten(error, 120)}") from None


def _local_cluster(jobs: int) -> Any:
    with warnings.catch_warnings():
        from distributed import LocalCluster
    loopback = "127.0.0.1:0"  # by default, the status pages listen on every interface
    return LocalCluster(
        n_workers=1,
        threads_per_worker=jobs,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": loopback},
        silence_logs=logging.CRITICAL,
        memory_limit=0,
    )


def _remote(function: str | None) -> Callable[..., Any]:
    """A task that calls a function of this module, or else returns what is wrong with the worker as text.

    It is pickled by value, and takes only bytes and text, so that it can start where simstudy is missing.
    """
    wanted = simstudy.__version__
    module = __name__

    def simstudy_task(*arguments: Any) -> Any:
        from importlib import import_module

        try:
            version = import_module("simstudy").__version__
            if version != wanted:
                return f"has simstudy {version}, and this is {wanted}"
            functions = vars(import_module(module))
        except (ImportError, AttributeError) as error:
            return f"cannot import simstudy: {error}"
        return functions[function](*arguments) if function else None

    return simstudy_task


def _run_chunk(run: str, cargo: bytes, chunk: bytes) -> bytes:
    """On a Dask worker: the pickled outcome, or the pickled error."""
    import cloudpickle

    with _idle_lock:
        spare = _idle[run]
        worker = spare.pop() if spare else None
    if worker is None:
        parcel, terms = pickle.loads(cargo)
        worker = Worker(parcel, terms, mention_slow=True)
    try:
        outcome = worker.run(pickle.loads(chunk), is_wanted=lambda: _idle.get(run) is spare)
    except BaseException as error:
        worker.close()
        return bytes(cloudpickle.dumps(error))
    with _idle_lock:
        if _idle.get(run) is spare:
            spare.append(worker)
        else:  # the run has ended meanwhile
            worker.close()
    return bytes(cloudpickle.dumps(outcome))


def _end_run(run: str) -> None:
    with _idle_lock:
        for worker in _idle.pop(run, []):
            worker.close()


class Cluster:
    """Keeps as many tasks in flight as the cluster has threads for, however that number changes.

    Args:
        address: The scheduler's; None starts a cluster on this machine's loopback interface.
        jobs: The most chunks that may run at once; None for as many as the cluster can.
    """

    def __init__(self, work: Work, parcel: Parcel, timeout: float | None, address: str | None, jobs: int | None):
        self.size = 1
        self._work = work
        self._jobs = jobs
        self._seconds = chunk_seconds(_CHUNK_SECONDS, timeout)
        self._run = uuid.uuid4().hex
        self._counted = 0.0
        self._manned = time.monotonic()
        self._said_empty = False
        with ExitStack() as stack:
            cluster = address or stack.enter_context(_local_cluster(jobs or 1))
            self._client = stack.enter_context(_connect(cluster))
            cargo = pickle.dumps((parcel, WorkerTerms(timeout, patience=_IDLE_SECONDS)))
            with warnings.catch_warnings(action="ignore"):  # of its size; unlike scattered data, it outlives workers
                self._cargo = self._client.submit(bytes, cargo, key=f"study-{self._run}")
            self._stack = stack.pop_all()

    def run(self, backlog: Backlog) -> Generator[ChunkResult, None, None]:
        from distributed import as_completed

        task = _remote("_run_chunk")
        finished = as_completed(loop=self._client.loop)
        flying: dict[Any, Chunk] = {}
        try:
            while not backlog.overdue:
                self._count_threads()
                room = min(_QUEUED * self.size, self._jobs or _QUEUED * self.size)
                while len(flying) < room and (chunk := backlog.take(self._seconds, self.size)):
                    future = self._client.submit(task, self._run, self._cargo, pickle.dumps(chunk), pure=False)
                    flying[future] = chunk
                    finished.add(future)
                if not flying:
                    return
                if finished.has_ready():
                    future = next(finished)
                    yield self._outcome(future, flying.pop(future))
                else:
                    time.sleep(_POLL_SECONDS)
        except KeyboardInterrupt as interruption:
            if flying:
                interruption.add_note(f"It had waited longest for {self._place(next(iter(flying.values())))}.")
            raise
        except (OSError, CancelledError) as error:
            raise RunError("The Dask scheduler was lost, or has cancelled the run's tasks.") from error
        finally:
            for future in flying:
                future.release()

    def _count_threads(self) -> None:
        now = time.monotonic()
        if now < self._counted + _CENSUS_SECONDS:
            return
        self._counted = now
        if self._client.status != "running":
            raise ConnectionError("the connection has closed")
        threads = sum(self._client.nthreads().values())
        self.size = max(1, min(threads, self._jobs or threads))
        if threads:
            self._manned = now
        elif now > self._manned + _EMPTY_SECONDS:
            raise RunError(f"The Dask cluster has had no workers for {_EMPTY_SECONDS} s.")
        elif now > self._manned + 5 and not self._said_empty:
            say(f"The Dask cluster has no workers. The run waits up to {_EMPTY_SECONDS} s for one.")
            self._said_empty = True

    def _outcome(self, future: Any, chunk: Chunk) -> ChunkResult:
        from distributed import KilledWorker

        try:
            answer = future.result()
        except KilledWorker:
            first = int(chunk.replications[0])
            raise Crash(chunk.unit, first, "killed every Dask worker that ran it", self._place(chunk)) from None
        if isinstance(answer, str):
            raise RunError(f"A Dask worker {answer}.")
        message: ChunkResult | BaseException = pickle.loads(answer)
        if isinstance(message, BaseException):
            raise message
        return message

    def _place(self, chunk: Chunk) -> str:
        """The beacons are on other machines, so a replication is known only to within its chunk."""
        first, *others = chunk.replications
        if others:
            return f"one of replications {first} to {others[-1]} at {self._work.name(chunk.unit)}"
        return f"replication {first} at {self._work.name(chunk.unit)}"

    def close(self) -> None:
        with self._stack, suppress(OSError):
            if self._client.status == "running":
                self._client.run(_remote("_end_run"), self._run, on_error="ignore")
