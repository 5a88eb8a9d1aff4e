"""What is run, the pieces in which it is handed out, and the ways in which running can fail."""

import errno
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Protocol

from simstudy.arrays import Array
from simstudy.errors import RunError, capitalised
from simstudy.parallel.modules import FileRead
from simstudy.streams import Streams

Unit = Hashable  # what is replicated, such as one model at one size; it must pickle

_SHORTAGES = (errno.ENOMEM, errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.EIO, errno.ESTALE)


class Work(Protocol):
    """Replications whose results depend on their streams alone, so that they can run anywhere and in any order."""

    @property
    def seed(self) -> int: ...

    @property
    def runs_user_code(self) -> bool:
        """Whether it calls code that may crash, hang, share random state or be unsafe in threads."""

    def key(self, unit: Any) -> int:
        """The key of the unit's streams."""

    def name(self, unit: Any) -> str:
        """The unit as a message names it, such as "n = 200"."""

    def prepare(self, unit: Any) -> None:
        """Compute and keep what the unit's replications share. A second call must be cheap."""

    def run(self, unit: Any, streams: Streams) -> Any:
        """A picklable batch of results. It records any `Exception` that is no `machine_failure`."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some replications of one unit."""

    unit: Unit
    replications: Array


@dataclass(frozen=True, eq=False)
class ChunkResult:
    """A chunk that has run.

    Attributes:
        seconds: The time that it took, without preparation.
        readings: The data files that a study's modules were seen to read in a worker.
        side_effects: Whether a forked worker has changed its copies of the caller's objects.
    """

    chunk: Chunk
    batch: Any
    seconds: float
    readings: list[FileRead] = field(default_factory=list)
    side_effects: bool = False


class Crash(RunError):
    """A replication ended its process, ran out of memory or overran the timeout. Nothing is stored for it.

    Attributes:
        unit: The unit that was running.
        replication: Its number, or None if the unit was being prepared.
        cause: What happened, such as "crashed with SIGSEGV".
        place: The replication and unit, in words.
    """

    def __init__(self, unit: Unit, replication: int | None, cause: str, place: str) -> None:
        super().__init__(unit, replication, cause, place)
        self.unit: Any = unit
        self.replication = replication
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        return f"{capitalised(self.place)} {self.cause}."


class MachineFault(BaseException):
    """The job is being stopped from outside, as at a cluster's time limit.

    It is no `Exception`, so that nothing takes it for a failure of the replication that it interrupts.
    """


def machine_failure(error: BaseException) -> str | None:
    """What a replication met, if its error says more about the machine than about its code."""
    if isinstance(error, MemoryError):
        return "ran out of memory"
    if isinstance(error, OSError) and error.errno in _SHORTAGES:
        return f"was stopped by the machine: {error.strerror}"
    return None
