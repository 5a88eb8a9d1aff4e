"""A single call of a user's code outside a run, such as a pilot draw, with the care that a replication gets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from simstudy.parallel.executor import Executor
from simstudy.parallel.placement import THREADS, Placement
from simstudy.parallel.runner import replicate
from simstudy.streams import Streams

T = TypeVar("T")


@dataclass(frozen=True)
class Once(Generic[T]):
    """Work that has one replication, and one unit: its key.

    Attributes:
        call: What is called.
        place: How a message names it.
        seed: With `unit`, it seeds any shared random state, as for replication 0.
    """

    call: Callable[[], T]
    place: str
    seed: int = 0
    unit: int = 0

    runs_user_code = True

    def here(self) -> T:
        """Call it in this thread."""
        return replicate(self, self.unit, [0])

    def supervised(self, placement: Placement) -> T:
        """Call it on this machine, where a crash or a hang is caught as it would be in a run."""
        backend = THREADS if placement.backend == THREADS else None
        results: list[T] = []
        with Executor(self, Placement(1, backend, timeout=placement.timeout)) as executor:
            executor.fill({self.unit: np.zeros(1, int)}, lambda unit, replications, result: results.append(result))
        return results[0]

    def key(self, unit: int) -> int:
        return unit

    def name(self, unit: int) -> str:
        return self.place

    def prepare(self, unit: int) -> None:
        pass

    def run(self, unit: int, streams: Streams) -> T:
        streams.restart_shared()
        return self.call()
