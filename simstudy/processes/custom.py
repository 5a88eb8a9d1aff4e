"""A user's function as a process."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.errors import require, require_between, shorten
from simstudy.processes.base import Facts, Process


@dataclass(frozen=True, kw_only=True)
class CustomProcess(Process):
    """A user's process. What it declares is what theorems may assume; None is unknown.

    Args:
        function: `function(n, rng)` draws one path.
        mixing_size: Its 2-mixing coefficients are O(t^-size); infinity is geometric decay.
        strong_mixing: The same for strong mixing.
        covariance_size: The same for the autocovariance.
        moments: Every lower order is finite.
        joint: q_F, from 0 (no joint densities) to 1 (bounded ones).
    """

    sd: ClassVar[float] = 1.0  # type: ignore[misc]  # not a key: the function sets its own scale

    function: Callable[..., Array]
    mixing_size: float | None = None
    strong_mixing: float | None = None
    covariance_size: float | None = None
    moments: float | None = None
    joint: float | None = None

    option = "custom"

    def __post_init__(self) -> None:
        for key in ("mixing_size", "strong_mixing", "covariance_size", "moments"):
            if getattr(self, key) is not None:
                require_between(key, getattr(self, key), 0, math.inf, "[]")
        if self.joint is not None:
            require_between("joint", self.joint, 0, 1, "[]")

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
        return Facts(
            mixing_size=self.mixing_size,
            strong_mixing=self.strong_mixing,
            covariance_size=self.covariance_size,
            moments=self.moments,
            joint=self.joint,
        )


def as_process(part: Any, key: str) -> Process:
    """A process as it is, or a user's function as one."""
    if isinstance(part, Process):
        return part
    is_function = callable(part) and not isinstance(part, type)
    require(is_function, key, f"must be a process, such as ss.AR1(0.5), or a function, not {shorten(repr(part))}.")
    return CustomProcess(function=part)
