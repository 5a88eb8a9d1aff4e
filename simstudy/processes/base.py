"""What every process offers."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import require, require_between, require_count
from simstudy.processes.laws import Innovation, Law, innovation_law


@dataclass(frozen=True)
class Facts:
    """What theorems ask about a process. None is unknown, and a size of infinity is geometric decay."""

    mixing_size: float | None = None  # 2-mixing coefficients are O(t^-size)
    strong_mixing: float | None = None  # the same for strong mixing; 0 if it is not strongly mixing
    covariance_size: float | None = None
    moments: float | None = None  # every lower order is finite
    joint: float | None = None  # q_F: joint densities lie in L^p for p < 2/(1 - q_F); 0 if there are none
    linear: bool | None = None
    ar1: bool | None = None
    at_least: tuple[str, ...] = ()  # the fields above that are only lower bounds


@dataclass(frozen=True, kw_only=True)
class Process(ABC):
    """A process that is stationary from its first value, with mean 0 and standard deviation `sd`."""

    sd: float = 1.0

    def __post_init__(self) -> None:
        require_between("sd", self.sd, 0, math.inf)

    def sample(self, n: int, rng: Generator) -> Array:
        """One path of `n` values."""
        require_count("n", n, 1, limits.SIZE)
        require(isinstance(rng, Generator), "rng", "must be a numpy Generator, such as np.random.default_rng(0).")
        return self.paths(1, int(n), rng)[0]

    @abstractmethod
    def paths(self, count: int, n: int, rng: Generator) -> Array:
        """`count` independent paths, one a row."""

    @property
    def facts(self) -> Facts:
        return Facts()

    @property
    def gaussian(self) -> bool:
        return False

    @property
    def memory(self) -> int:
        """Bytes per value at the peak of drawing a path."""
        return 24

    @property
    def marginal(self) -> Law | None:
        return None

    def autocovariance(self, lags: Array) -> Array | None:
        """At whole, non-negative `lags`, however large; None if it is unknown."""
        return None


@dataclass(frozen=True, kw_only=True)
class Driven(Process):
    """A process driven by independent innovations: normal, t with `df` degrees, uniform or exponential."""

    innovation: str = "normal"
    df: float = 5.0

    def __post_init__(self) -> None:
        super().__post_init__()
        innovation_law(self.innovation, self.df)

    @cached_property
    def shocks(self) -> Innovation:
        return innovation_law(self.innovation, self.df)


def white(lags: Array, sd: float) -> Array:
    """The autocovariance of uncorrelated values."""
    return np.where(np.asarray(lags) == 0, sd**2, 0.0)
