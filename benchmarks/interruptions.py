"""Interrupts runs at random moments: python benchmarks/interruptions.py [COUNT].

Each run gets Ctrl-C, SIGTERM or SIGKILL, in the calling thread or with workers, from Python or from the command line.
It must end promptly, leave no process, and resume to the losses of a run that was left alone. It needs POSIX signals.
"""

import itertools
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import simstudy as ss

MODULE = """
import time

def error(n, rng):
    time.sleep(0.003)
    return rng.normal(size=n).mean() ** 2
"""
STUDY = "model: {_target_: mine.error}\nsizes: [10, 20, 40]\nreplications: 100\n"
FROM_PYTHON = """
import sys, mine, simstudy as ss
ss.verify(mine.error, None, [10, 20, 40], 100, jobs=int(sys.argv[1]), out=sys.argv[2])
"""
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
PATIENCE = 30  # seconds


def command(route: str, jobs: int, out: str) -> list[str]:
    if route == "Python":
        return [sys.executable, "-c", FROM_PYTHON, str(jobs), out]
    return [sys.executable, "-m", "simstudy", "run", "study.yaml", f"jobs={jobs}", "--out", out]


def survivors(session: int) -> list[int]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process.pid)
    return found


def interrupted(words: list[str], how: signal.Signals, delay: float) -> float | None:
    """The seconds from the signal until no process is left; None if the run had ended before it."""
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
    while not Path(words[-1], "run.json").exists():
        time.sleep(0.005)
    time.sleep(delay)
    if process.poll() is not None:
        return None
    sent = time.monotonic()
    (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)  # a terminal sends Ctrl-C to the whole group
    while survivors(process.pid):
        if time.monotonic() > sent + PATIENCE:
            sys.exit(f"{words[-1]}: {how.name} after {delay:.2f} s left the processes {survivors(process.pid)}.")
        time.sleep(0.02)
    process.wait()
    return time.monotonic() - sent


def main(count: int) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on that it ignores Ctrl-C
    Path("mine.py").write_text(MODULE)
    Path("study.yaml").write_text(STUDY)
    sys.path.insert(0, os.getcwd())
    import mine

    expected = [mine.error(n, ss.stream(0, n, each)) for n in (10, 20, 40) for each in range(100)]
    moments = random.Random(0)
    kinds = itertools.cycle(itertools.product(SIGNALS, (1, 2), ("Python", "command")))
    waits = []
    for number in itertools.count():
        if len(waits) == count:
            break
        how, jobs, route = next(kinds)
        out = f"run-{number}"
        if (wait := interrupted(command(route, jobs, out), how, moments.uniform(0, 2))) is not None:
            waits.append(wait)
            again = {"jobs": 1} | ({"model": mine.error} if route == "Python" else {})
            if ss.resume(out, again).losses["loss"].tolist() != expected:
                sys.exit(f"{out}: other losses after {how.name}, with jobs={jobs}, from {route}.")
    print(f"{count} interruptions ended within {max(waits):.1f} s, left no process, and resumed to the same losses.")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
