"""What the benchmarks share. Import it first: it keeps every library on one thread."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

import psutil

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = "1"

_BUDGET = 1.0  # seconds for which a piece of work is repeated
_POLL = 0.01  # seconds between looks at a command's memory
_VERDICTS = (0, 1, 3)  # the exit codes of a command that ran to its end


def family_time() -> float:
    """The CPU seconds of this process and of its workers, in which users' functions run."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(each.cpu_times()[:4]) for each in processes)


def best(work: Callable[[], object], least: int = 2, clock: Callable[[], float] = time.process_time) -> float:
    """The shortest of as many calls as fit in a second, and of two at least, as the first may compile."""
    times: list[float] = []
    while len(times) < least or sum(times[least - 1 :]) < _BUDGET:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


class Usage(NamedTuple):
    """What a command took, with all the processes that it started."""

    wall: float
    cpu: float
    gigabytes: float


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):  # one of them has just ended
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    return 0


def python(*words: str, **environment: str) -> Usage:
    """Run Python in an empty folder."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        before = os.times()
        start = time.perf_counter()
        process = psutil.Popen(
            [sys.executable, *words], cwd=folder, env=os.environ | environment, stdout=output, stderr=subprocess.STDOUT
        )
        peak = 0
        while process.poll() is None:
            peak = max(peak, _resident(process))
            time.sleep(_POLL)
        wall = time.perf_counter() - start
        after = os.times()
        if process.returncode not in _VERDICTS:
            output.seek(0)
            raise RuntimeError(f"{' '.join(words)} exited with {process.returncode}:\n{output.read()[-2000:]}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Usage(wall, cpu, peak / 1e9)


def command(*words: str, **environment: str) -> Usage:
    """Run one simstudy command in an empty folder."""
    return python("-m", "simstudy", *words, **environment)


def row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names: str) -> None:
    print()
    row(names)
    print("|---" * len(names) + "|")
