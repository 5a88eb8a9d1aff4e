"""Starting and stopping worker processes.

On Linux a worker is forked, which takes milliseconds and needs nothing pickled. Otherwise joblib's loky starts a new
interpreter, which does not run the caller's script again as `multiprocessing` would.
"""

import multiprocessing
import os
import signal
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from multiprocessing.process import BaseProcess
from typing import Any

from simstudy.parallel import beacon

# Their threads do not survive a fork, and the child would wait for them for ever.
_THREADED_LIBRARIES = ("jax", "tensorflow", "torch", "polars", "duckdb", "cupy", "mpi4py", "rpy2", "juliacall", "jpype")
_NUMBA_THREADS = ("numba.np.ufunc.omppool", "numba.np.ufunc.tbbpool")


def can_fork() -> bool:
    """Whether a copy of this process would work."""
    if sys.platform != "linux":
        return False
    return not any(name in sys.modules for name in _THREADED_LIBRARIES + _NUMBA_THREADS)


def thread_pools() -> list[Any]:
    """The controllers of the BLAS and OpenMP libraries that this process has loaded."""
    return _thread_pools(len(sys.modules))


@lru_cache(maxsize=1)
def _thread_pools(module_count: int) -> list[Any]:
    """The search takes 5 ms, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().lib_controllers)


def context(fork: bool) -> Any:
    if fork:
        thread_pools()  # found once here, for every child
        return multiprocessing.get_context("fork")
    from joblib.externals.loky.backend import get_context

    return get_context("loky")


def start(process: BaseProcess) -> None:
    """Start it even from a daemon, such as a Dask worker: that ban is against orphans, and ours end with us."""
    this = multiprocessing.current_process()
    was_daemon = this.daemon
    this.daemon = False
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of forking beside threads
            process.start()
    finally:
        this.daemon = was_daemon


def kill(process: BaseProcess) -> None:
    """End a worker, and whatever it started: it leads a process group of its own."""
    if process.pid is None:  # it never started
        return
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    if process.exitcode is None:
        with suppress(ProcessLookupError):
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    process.join()


def ending(exit_code: int | None) -> str:
    """How a process ended, as the predicate of a sentence."""
    if exit_code is None:
        return "ended its process"
    if exit_code >= 0:
        return f"ended its process with exit code {exit_code}"
    if was_stopped(exit_code):
        return f"was killed by {signal.Signals(-exit_code).name}, perhaps for lack of memory"
    return f"crashed its process: {signal.strsignal(-exit_code)} (signal {-exit_code})"


def was_stopped(exit_code: int | None) -> bool:
    """Whether it ended by a signal that usually comes from outside, and so may be no fault of what it ran."""
    return any(exit_code == -getattr(signal, name, 0) != 0 for name in ("SIGKILL", "SIGTERM", "SIGHUP"))


@contextmanager
def beacon_file(count: int) -> Iterator[str]:
    """The path of a temporary file that has room for some beacons."""
    descriptor, path = tempfile.mkstemp(prefix="simstudy-")
    with open(descriptor, "wb") as file:
        file.write(count * beacon.BLANK)
    try:
        yield path
    finally:
        with suppress(OSError):  # Windows keeps a file that is still mapped
            os.unlink(path)
