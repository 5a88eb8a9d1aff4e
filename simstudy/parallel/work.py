"""What is run, the chunks in which it is handed out, and the ways in which running can fail."""

import errno
import math
from collections.abc import Generator, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from simstudy.arrays import Array
from simstudy.errors import InputError, RunError
from simstudy.parallel.modules import Modules
from simstudy.parallel.placement import Code
from simstudy.parallel.warned import Issued
from simstudy.streams import Streams

_SHORTAGES = (errno.ENOMEM, errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.EIO, errno.ESTALE)


class Cell(Protocol):
    """Replications whose results depend on their streams alone, so that they can run anywhere and in any order."""

    @property
    def key(self) -> Hashable:
        """A small value from which `Work.cell` makes this cell again, in any process."""

    @property
    def model(self) -> str:
        """The name of its model. Cells of one model call the same code."""

    def prepare(self) -> None:
        """Compute what the replications share. A second call costs nothing."""

    def streams(self, replications: Array) -> Streams:
        """The random streams of the replications with these numbers."""

    def batch_end(self, replication: int) -> int:
        """The first replication after those that are computed together with this one."""

    def __call__(self, streams: Streams) -> Any:
        """The replications' results, which must pickle."""

    def difference(self, results: Any, others: Any) -> str | None:
        """How two results of the same replications differ, if they do."""

    def is_discrete(self, results: Any) -> bool:
        """Whether every quantity is a whole number, so that different draws can well give the same results."""


class Work(Protocol):
    """A study, as far as running it is concerned. It must pickle if it is to leave the process."""

    @property
    def code(self) -> Code:
        """The kind of code that its replications call."""

    @property
    def modules(self) -> Sequence[Modules]:
        """The modules of the study files that named its code."""

    def cell(self, key: Any) -> Cell:
        """The cell with this key."""


class Chunk(NamedTuple):
    """Some replications of one cell."""

    cell: Cell
    replications: Array


class Done(NamedTuple):
    """A chunk's results, with the seconds that they took and the warnings that they issued."""

    results: Any
    seconds: float
    warnings: list[Issued]


Numbered = Generator[tuple[int, list[Done]], None, None]  # each chunk's number and results, as they come


class Pool(Protocol):
    """Threads, worker processes or a cluster. `size` is the number of chunks that it runs at once."""

    size: int

    def run(self, chunks: Iterable[tuple[int, Chunk]], times: int = 1, deadline: float = math.inf) -> Numbered:
        """Run each chunk `times` over, or not at all if it would start after the `deadline`. Raises `WorkerLost`."""


class Unspreadable(InputError):
    """A user's code cannot be sent to workers, or would not give there what it gives in a plain loop."""


class Crash(RunError):
    """A replication ended its process, ran out of memory or overran the timeout. Nothing is stored for it."""

    def __init__(self, message: str, key: Any, replication: int) -> None:
        super().__init__(message, key, replication)
        self.key = key
        self.replication = replication

    @classmethod
    def of(cls, cell: Cell, replication: int, cause: str) -> "Crash":
        """The crash of one replication of a cell. `cause` is a predicate, such as "ran out of memory"."""
        return cls(f"Replication {replication} at {cell} {cause}.", cell.key, replication)

    def __str__(self) -> str:
        return str(self.args[0])


class WorkerLost(Exception):
    """A worker process has died, in one of the chunks that are still unfinished. The message is the cause."""


def machine_failure(error: BaseException) -> str | None:
    """The cause of an error that says more about the machine than about the code that met it."""
    if isinstance(error, MemoryError):
        return "ran out of memory"
    if isinstance(error, OSError) and error.errno in _SHORTAGES:
        return f"was stopped by the machine: {error.strerror}"
    return None
