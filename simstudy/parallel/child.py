"""The life of a worker process: it runs the chunks that come down a pipe, and sends back what happens."""

import atexit
import ctypes
import dataclasses
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
import warnings
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, TextIO

import cloudpickle

from simstudy.errors import InputError, RunError, shorten
from simstudy.parallel import beacon as beacons
from simstudy.parallel import modules, processes
from simstudy.parallel.beacon import Beacon
from simstudy.parallel.parcel import Parcel
from simstudy.parallel.reach import HeldValues, Reach
from simstudy.parallel.runner import Runner
from simstudy.parallel.work import Work

_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class WorkerTerms:
    """How a worker is to run.

    Attributes:
        timeout: The seconds that a replication may take.
        patience: The seconds after which it ends if no chunk comes.
    """

    timeout: float | None = None
    patience: float | None = None


@dataclass(frozen=True)
class Printed:
    """Text for the caller's `sys.stdout` or `sys.stderr`, which in a notebook or a test is no file."""

    stream: str
    text: str

    def show(self) -> None:
        getattr(sys, self.stream).write(self.text)


@dataclass(frozen=True)
class Warned:
    """A warning that has passed the worker's filters."""

    message: str
    category: type[Warning]
    filename: str
    lineno: int

    def show(self) -> None:
        warnings.showwarning(self.message, self.category, self.filename, self.lineno)


def serve_forked(pipe: Connection, parent: int, terms: WorkerTerms, work: Work, reach: Reach, beacon: Beacon) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # at once, since it shares the parent's file locks
    gc.freeze()  # or each collection would walk the parent's objects, and copy the pages that hold them
    line = _detach(pipe, parent)
    atexit._clear()  # these are the parent's, as is the pool that joblib keeps for reuse
    _drop_joblib_pool()
    _serve(line, terms, Runner(work, reach), beacon, HeldValues(reach.callers))


def serve_fresh(
    pipe: Connection, parent: int, terms: WorkerTerms, parcel: Parcel, path: str, start_method: str
) -> None:
    line = _detach(pipe, parent)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    multiprocessing.set_start_method(start_method, force=True)  # loky's own would apply to a user's pools
    try:
        work, reach = parcel.unpack()
    except (Exception, SystemExit) as error:
        line.send(RunError(f"A worker cannot load the study: {type(error).__name__}: {shorten(error, 250)}"))
        return
    _serve(line, terms, Runner(work, reach), beacons.in_file(path)[0], HeldValues([]))


def _serve(line: "_Line", terms: WorkerTerms, runner: Runner, beacon: Beacon, snapshot: HeldValues) -> None:
    _use_one_thread()
    if terms.timeout:
        _show_compilation(beacon)
    while line.pipe.poll(terms.patience):
        try:
            chunk = line.pipe.recv()
        except EOFError:
            return
        if chunk is None:
            break
        try:
            outcome = runner.run(chunk, beacon)
            line.send(dataclasses.replace(outcome, readings=modules.readings(), side_effects=snapshot.is_outdated()))
        except BaseException as error:
            line.send(_portable(error))
    if pool := _drop_joblib_pool():
        pool.shutdown()
    atexit._run_exitfuncs()  # which multiprocessing would skip


def _drop_joblib_pool() -> Any:
    """Make joblib forget the pool that a call of `Parallel` left running, and return it."""
    loky: Any = sys.modules.get("joblib.externals.loky.reusable_executor")
    if loky is None:
        return None
    pool = loky._executor
    loky._executor = None
    return pool


def _use_one_thread() -> None:
    """Replications are the unit of parallel work, and a forked OpenMP would wait for threads that it has lost."""
    for pool in processes.thread_pools():
        if pool.num_threads != 1:  # merely being set makes OpenBLAS start its threads again
            pool.set_num_threads(1)
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):  # for libraries not yet loaded
        os.environ[name] = "1"


def _portable(error: BaseException) -> BaseException:
    """The error as the caller can raise it. A pickle loses its traceback, so that goes in a note."""
    text = "".join(traceback.format_exception(error))
    try:
        copy: BaseException = cloudpickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = RunError(f"{type(error).__name__}: {shorten(error, 250)}")
    if isinstance(error, Exception) and not isinstance(error, InputError | RunError):
        copy.add_note(f"In a worker process:\n{text}")
    return copy


def _detach(pipe: Connection, parent: int) -> "_Line":
    """Leave signals to the parent, which decides what they mean, and pass it whatever is printed."""
    if os.getppid() != parent and sys.platform != "win32":
        os._exit(1)
    if hasattr(os, "setpgid"):
        os.setpgid(0, 0)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # by which a pool of the user's ends its own workers
    for name in ("SIGINT", "SIGUSR1", "SIGUSR2"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)

    line = _Line(pipe)
    sys.stdout = _Forwarded(line, "stdout", sys.stdout)
    sys.stderr = _Forwarded(line, "stderr", sys.stderr)
    warnings.showwarning = line.warn
    return line


def _end_with(parent: int) -> None:
    import psutil

    while psutil.pid_exists(parent) and (os.getppid() == parent or sys.platform == "win32"):
        time.sleep(0.5)
    os._exit(1)


def _show_compilation(beacon: Beacon) -> None:
    """Let the parent stop its clock while numba compiles, which it does within a first replication."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, event: Any) -> None:
            beacon.compiling[0] += 1

        def on_end(self, event: Any) -> None:
            beacon.compiling[0] -= 1

    event.register("numba:compiler_lock", Listener())


class _Line:
    """The pipe to the parent. Threads may share it, but not processes that the worker forks."""

    def __init__(self, pipe: Connection) -> None:
        self.pipe = pipe
        self._owner = os.getpid()
        self._lock = threading.RLock()

    @property
    def is_ours(self) -> bool:
        return os.getpid() == self._owner

    def send(self, message: Any) -> None:
        pickled = cloudpickle.dumps(message)
        with self._lock:
            self.pipe.send_bytes(pickled)

    def warn(self, message: Any, category: Any, filename: str, lineno: int, file: Any = None, line: Any = None) -> None:
        if self.is_ours:
            self.send(Warned(str(message), category, filename, lineno))
        else:
            sys.stderr.write(warnings.formatwarning(message, category, filename, lineno))


class _Forwarded:
    """A standard stream whose text goes to the parent's."""

    def __init__(self, line: _Line, name: str, original: TextIO) -> None:
        self._line = line
        self._name = name
        self._original = original

    def write(self, text: str) -> int:
        if not self._line.is_ours:
            return self._original.write(text)
        self._line.send(Printed(self._name, text))
        return len(text)

    def flush(self) -> None:
        if not self._line.is_ours:
            self._original.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)
