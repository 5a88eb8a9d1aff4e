"""What the benchmarks share. Import it first: it keeps every library on one thread."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import psutil

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = "1"

_BUDGET = 1.0  # seconds for which a piece of work is repeated
_POLL = 0.01  # seconds between looks at a command's memory
_VERDICTS = (0, 1, 3)  # the exit codes of a command that ran to its end

Seconds = Callable[[], float]


class Missing(Exception):
    """A peer is not installed. The message says how to get it."""


def family_time() -> float:
    """The CPU seconds of this process and of its workers."""
    living = sum(sum(each.cpu_times()[:4]) for each in psutil.Process().children(recursive=True))
    ended = os.times()
    return time.process_time() + living + ended.children_user + ended.children_system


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


@dataclass(frozen=True)
class Race:
    """Some work, which we should do at least `target` times as fast as a peer; None only measures."""

    work: str
    peer: str
    ours: Seconds
    theirs: Seconds
    target: float | None


@dataclass(frozen=True)
class Limit:
    """Some work, whose measure in `unit` should be at most `most`; None only measures."""

    work: str
    unit: str
    measure: Callable[[], float]
    most: float | None


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    if seconds < 1:
        return f"{seconds * 1e3:.3g} ms"
    return f"{seconds:.3g} s"


def marked(target: str, met: bool) -> str:
    return target if met else f"{target} MISSED"


def show_race(race: Race) -> bool:
    """Print a row, and say whether its target is met. A peer that is missing cannot beat us."""
    ours = race.ours()
    target = "none" if race.target is None else f"{race.target:g}"
    try:
        theirs = race.theirs()
    except (ImportError, Missing) as reason:
        row([race.work, race.peer, duration(ours), f"skipped: {reason}", "", target])
        return True
    met = race.target is None or theirs / ours >= race.target
    row([race.work, race.peer, duration(ours), duration(theirs), f"{theirs / ours:,.2f}", marked(target, met)])
    return met


def show_limit(limit: Limit) -> bool:
    """Print a row, and say whether it is kept."""
    value = limit.measure()
    met = limit.most is None or value <= limit.most
    row([limit.work, limit.unit, f"{value:.3g}", marked("none" if limit.most is None else f"{limit.most:g}", met)])
    return met


def main(description: str, all_races: Iterable[Race], all_limits: Iterable[Limit]) -> int:
    """Measure the rows that the command line asks for, and give the exit code."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help="run only the rows whose name holds one of these")
    parser.add_argument("--list", action="store_true", help="print the rows' names, and run nothing")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    def wanted(work: str) -> bool:
        return any(name.lower() in work.lower() for name in arguments.names or [""])

    races = [race for race in all_races if wanted(race.work)]
    bounds = [limit for limit in all_limits if wanted(limit.work)]
    if not races and not bounds:
        parser.error("no row has such a name; see --list")
    if arguments.list:
        print(*dict.fromkeys(each.work for each in (*races, *bounds)), sep="\n")
        return 0

    met = []
    if races:
        header("Work", "Peer", "Ours", "The peer's", "Times as fast", "Target")
        met += map(show_race, races)
    if bounds:
        header("Work", "In", "Measured", "Limit")
        met += map(show_limit, bounds)
    return 0 if all(met) else 1
