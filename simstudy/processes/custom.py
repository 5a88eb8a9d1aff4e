"""A user's function as a process."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.processes.base import Facts, Process


@dataclass(frozen=True, kw_only=True)
class CustomProcess(Process):
    """`function(n, rng)` draws one path. The other fields declare what is known of it."""

    function: Callable[..., Array]
    mixing_size: float | None = None
    strong_mixing: float | None = None
    covariance_size: float | None = None
    moments: float | None = None
    joint: float | None = None

    option = "custom"

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        out = np.empty((count, n))
        for row in out:
            path = np.asarray(self.function(n, rng), float)
            if path.shape != (n,):
                raise ValueError(f"The process returned shape {path.shape}, not ({n},).")
            if not np.isfinite(path).all():
                raise ValueError("The process returned values that are not finite.")
            row[:] = path
        return out

    @property
    def facts(self) -> Facts:
        return Facts(self.mixing_size, self.strong_mixing, self.covariance_size, self.moments, self.joint)
