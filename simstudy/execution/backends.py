"""joblib's back ends, set up for a study."""

import importlib.util
import logging
import multiprocessing
import os
import signal
import threading
import time
import uuid
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from simstudy.errors import InputError, require, shorten
from simstudy.study.settings import Settings


def _start_worker(parent: int, generation: object) -> None:
    """Leave Ctrl-C to the parent, and exit if the parent is killed. joblib reuses workers of one generation."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def start_up_cost(fresh: bool) -> float:
    """Seconds of work that repay using worker processes; few, if those of an earlier study can serve."""
    return 0.3 if multiprocessing.active_children() and not fresh else 3.0


def check(settings: Settings) -> None:
    """Refuse, before any work, a back end that is not installed or cannot be reached."""
    if settings.backend == "dask":
        require(
            importlib.util.find_spec("distributed"),
            "backend",
            "= dask needs the extra `dask`: pip install 'dask[distributed]'.",
        )
        if settings.scheduler:
            _connect(settings.scheduler).close()


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler = {shorten(address)} cannot be reached: {shorten(error, 120)}") from None


@contextmanager
def using(backend: str, jobs: int, scheduler: str | None = None, fresh: bool = False) -> Iterator[int]:
    """Within this block, `joblib.Parallel()` runs on the back end. It yields the number of workers.

    `fresh` workers cannot hold an earlier version of a user's modules.
    """
    from joblib import parallel_config

    with ExitStack() as stack:
        options: dict[str, Any] = {"backend": "threading", "n_jobs": jobs}
        if backend == "processes":
            warnings.filterwarnings("ignore", "A worker stopped while")  # loky replaces idle or grown workers
            options |= {
                "backend": "loky",
                "initializer": _start_worker,
                "initargs": (os.getpid(), fresh and uuid.uuid4()),
            }
        elif backend == "dask":
            from distributed import Client, LocalCluster

            if scheduler:
                client = stack.enter_context(_connect(scheduler))
            else:  # without these arguments the dashboard listens on every interface
                quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
                cluster = LocalCluster(
                    n_workers=jobs,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs=quiet,
                    silence_logs=logging.CRITICAL,
                    memory_limit=0,
                )
                client = stack.enter_context(Client(stack.enter_context(cluster)))
            jobs = max(2, sum(client.nthreads().values()))  # with 1, joblib would run in this process
            options = {"backend": "dask", "n_jobs": jobs, "client": client, "wait_for_workers_timeout": 600}
        stack.enter_context(parallel_config(**options))
        yield jobs
