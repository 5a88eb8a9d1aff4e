"""What the benchmarks share. Import it first: it keeps every library on one thread."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = "1"


def best(work: Callable[[], object], budget: float = 2.0) -> float:
    """The shortest of as many calls as fit in `budget` seconds, and of two at least, as the first may compile."""
    times, deadline = [], time.perf_counter() + budget
    while len(times) < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*words: str, **environment: str) -> tuple[float, float]:
    """The wall-clock seconds and the peak gigabytes of one simstudy command, run in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(
            [sys.executable, "-m", "simstudy", *words], cwd=folder, env=os.environ | environment, **quiet
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1, 3):
            raise RuntimeError(f"simstudy {' '.join(words)} exited with {process.returncode}")
        return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names: str) -> None:
    print()
    row(names)
    print("|---" * len(names) + "|")
