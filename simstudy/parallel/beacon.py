"""Shared memory in which a process shows the replication that it is running, for others to read if it dies or stalls.

Run as a script, this file watches the process that started it. It therefore imports only the standard library.
"""

import mmap
import os
import sys
import threading
import time

IDLE = -2
PREPARING = -1

SIZE = 256  # bytes: the replication, a count of compilations under way, and the unit's name
BLANK = IDLE.to_bytes(8, sys.byteorder, signed=True).ljust(SIZE, b"\0")
_NAME = slice(16, SIZE)
_FIRST_NOTICE = 20.0  # seconds in one replication before the user is told which it is


class Beacon:
    """A view of `SIZE` bytes of shared memory."""

    def __init__(self, memory: memoryview) -> None:
        self._memory = memory
        self.running = memory[0:8].cast("q")
        self.compiling = memory[8:16].cast("q")

    @classmethod
    def unwatched(cls) -> "Beacon":
        return cls(memoryview(bytearray(BLANK)))

    def announce(self, name: str) -> None:
        width = _NAME.stop - _NAME.start
        self._memory[_NAME] = name.encode(errors="replace")[:width].ljust(width)
        self.running[0] = PREPARING

    def clear(self) -> None:
        self.running[0] = IDLE

    @property
    def busy(self) -> bool:
        return self.running[0] != IDLE

    @property
    def replication(self) -> int | None:
        number = self.running[0]
        return number if number >= 0 else None

    @property
    def place(self) -> str:
        name = bytes(self._memory[_NAME]).decode(errors="ignore").strip()
        if self.replication is None:
            return f"the preparation of {name}"
        return f"replication {self.replication} at {name}"


def in_file(path: str) -> list[Beacon]:
    """The beacons that fill a file."""
    with open(path, "r+b") as file:
        memory = memoryview(mmap.mmap(file.fileno(), 0))
    return [Beacon(memory[start : start + SIZE]) for start in range(0, len(memory), SIZE)]


class Stopwatch:
    """Times, from outside, the replication that a beacon shows. Compilation is not counted."""

    def __init__(self, beacon: Beacon) -> None:
        self.beacon = beacon
        self._place = ""
        self._since = time.monotonic()
        self._next_notice = _FIRST_NOTICE

    def seconds(self) -> float:
        """How long the replication has been seen to run."""
        place = self.beacon.place
        if place != self._place or not self.beacon.busy or self.beacon.compiling[0]:
            self._place = place
            self._since = time.monotonic()
        return time.monotonic() - self._since

    def mention_if_slow(self) -> None:
        """Name a replication that may hang. Where all are slow, the notices soon stop."""
        if self.seconds() > self._next_notice:
            say(f"{self._place} has run for {self._next_notice:.0f} s. The key `timeout` limits a replication.")
            self._next_notice *= 4


def say(message: str) -> None:
    print(f"simstudy: {message}", file=sys.stderr, flush=True)


def _watch(path: str) -> None:
    """Standard input closes when the watched process dies. Had it finished, it would have stopped this one."""
    stopwatches = [Stopwatch(beacon) for beacon in in_file(path)]
    alive = threading.Thread(target=sys.stdin.read)
    alive.start()
    while alive.is_alive():
        for stopwatch in stopwatches:
            stopwatch.mention_if_slow()
        alive.join(timeout=1)
    for stopwatch in stopwatches:
        if stopwatch.beacon.busy:
            say(f"Python died in {stopwatch.beacon.place}. With backend=processes it would outlive a crash.")
    os.unlink(path)


if __name__ == "__main__":
    _watch(sys.argv[1])
