"""joblib's threads, and its loky worker processes. Workers are new interpreters: nothing forks the caller."""

import math
import multiprocessing
import os
import re
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterable
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any

import psutil
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from simstudy.parallel import modules
from simstudy.parallel.job import Job
from simstudy.parallel.runner import Runner
from simstudy.parallel.watchdog import TIMEOUT_EXIT_CODE
from simstudy.parallel.work import Chunk, Done, Numbered, WorkerLost

_AS_THEY_COME: dict[str, Any] = {"return_as": "generator_unordered", "batch_size": 1}


def _results(parallel: Parallel, tasks: Iterable[Any]) -> Numbered:
    results = parallel(tasks)
    try:
        for result in results:  # noqa: UP028, as `yield from` would close them outside the block below
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that an interruption drops
            results.close()


class Threads:
    """Threads of the calling process."""

    def __init__(self, runner: Runner, size: int) -> None:
        self.size = size
        self._runner = runner

    def run(self, chunks: Iterable[tuple[int, Chunk]], times: int = 1, deadline: float = math.inf) -> Numbered:

        def run_chunk(number: int, chunk: Chunk) -> tuple[int, list[Done]]:
            if time.monotonic() > deadline:
                return number, []
            return number, [self._runner.run(chunk, alone=False) for _ in range(times)]

        parallel = Parallel(self.size, backend="threading", **_AS_THEY_COME)
        with threadpool_limits(1):
            yield from _results(parallel, (delayed(run_chunk)(*each) for each in chunks))


class Workers:
    """loky's worker processes, which joblib keeps for later runs."""

    def __init__(self, job: Job, size: int) -> None:
        self.size = size
        self._job = job
        self._start = {"initializer": _start_worker, "initargs": (os.getpid(), _users_files(job))}
        environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
        self._surroundings = (os.getcwd(), environment, list(sys.path))

    def run(self, chunks: Iterable[tuple[int, Chunk]], times: int = 1, deadline: float = math.inf) -> Numbered:
        task = delayed(_run_in_worker)
        tasks = (
            task(number, self._surroundings, self._job, chunk.cell.key, chunk.replications, times, deadline)
            for number, chunk in chunks
        )
        # With one job, joblib would use no worker at all. It gets two, and one task at a time.
        at_once = 2 * self.size if self.size > 1 else 1
        with parallel_config("loky", inner_max_num_threads=1):
            parallel = Parallel(max(self.size, 2), pre_dispatch=at_once, **self._start, **_AS_THEY_COME)
        try:
            yield from _results(parallel, tasks)
        except BrokenProcessPool as error:
            raise WorkerLost(_cause(str(error), self._job.timeout)) from error


def _users_files(job: Job) -> list[tuple[str, float]]:
    """The caller's own modules, with the times of their last edits. If these change, joblib starts new workers."""
    of_study = {id(module) for each in job.modules for module in each.imported.values()}
    files = [modules.users_location(module) for module in list(sys.modules.values()) if id(module) not in of_study]
    return sorted((file, os.path.getmtime(file)) for file in files if file and os.path.isfile(file))


def _cause(message: str, timeout: float | None) -> str:
    """How a worker died, from loky's message, which lists exit codes such as SIGSEGV(-11) or EXIT(0)."""
    found = re.search(r"(\w+)\((-?\d+)\)", message)
    if not found:
        return "ended its process"
    code = int(found[2])
    if timeout and code == TIMEOUT_EXIT_CODE:
        return f"did not end within timeout = {timeout:g} s"
    if code >= 0:
        return f"ended its process with exit code {code}"
    if found[1] == "SIGKILL":
        return "was killed by SIGKILL, as happens when memory runs out"
    return f"crashed with {found[1]} ({signal.strsignal(-code)})"


def _start_worker(caller: int, _files: object) -> None:
    """A worker leaves Ctrl-C to the caller, ends with it, and starts a user's own pools in the platform's usual way."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    multiprocessing.set_start_method(None, force=True)
    threading.Thread(target=_end_with, args=[caller], daemon=True).start()


def _end_with(caller: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(caller)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    psutil.Process().kill()


def _run_in_worker(
    number: int, surroundings: tuple[str, dict[str, str], list[str]], job: Job, *arguments: Any
) -> tuple[int, list[Done]]:
    """A worker may be older than the caller's present directory, environment and `sys.path`."""
    directory, environment, path = surroundings
    if not job.is_at_home:
        os.chdir(directory)
        os.environ.update(environment)
        sys.path[:] = path
    return number, job.run(*arguments)
