"""What every process offers."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import require, require_between, require_count
from simstudy.processes.innovations import Innovation, innovation_law
from simstudy.processes.laws import Law


@dataclass(frozen=True)
class Facts:
    """What theorems ask about a process. None is unknown, and a size of infinity is geometric decay."""

    mixing_size: float | None = None  # 2-mixing coefficients are O(t^-size)
    strong_mixing: float | None = None  # the same for strong mixing; 0 if it is not strongly mixing
    covariance_size: float | None = None  # the same for the autocovariance
    moments: float | None = None  # every lower order is finite
    joint: float | None = None  # q_F: joint densities lie in L^p for p < 2/(1 - q_F); 0 if there are none
    linear: bool | None = None  # whether it is a weighted sum of independent innovations
    ar1: bool | None = None
    at_least: tuple[str, ...] = ()  # the fields above that are only lower bounds


@dataclass(frozen=True, kw_only=True)
class Process(ABC):
    """A process that is stationary from its first value, with mean 0.

    Args:
        sd: The standard deviation of each value.
    """

    sd: float = 1.0

    option: ClassVar[str]  # its name in study files

    def __post_init__(self) -> None:
        require_between("sd", self.sd, 0, math.inf)

    def sample(self, n: int, rng: Generator) -> Array:
        """One path.

        Args:
            n: Its length.
            rng: The source of all its randomness.
        """
        require_count("n", n, 1, limits.SIZE)
        require(isinstance(rng, Generator), "rng", "must be a numpy Generator, such as np.random.default_rng(0).")
        return self.paths(1, int(n), rng)[0]

    @abstractmethod
    def paths(self, count: int, n: int, rng: Generator) -> Array:
        """`count` independent paths, one a row."""

    @property
    def facts(self) -> Facts:
        """The process's dependence and its moments, as far as they are known."""
        return Facts()

    @property
    def gaussian(self) -> bool:
        """Whether its values are jointly normal."""
        return False

    @property
    def marginal(self) -> Law | None:
        """The law of one value; None if it is unknown."""
        return None

    def autocovariance(self, lags: Array) -> Array | None:
        """cov(Z_0, Z_t) at whole, non-negative `lags`, however large; None if it is unknown."""
        return None

    @property
    def lag_one(self) -> float | None:
        """The lag-one autocorrelation, where it is known and below 1."""
        covariance = self.autocovariance(np.arange(2))
        if covariance is None or covariance[1] == covariance[0]:
            return None
        return float(covariance[1] / covariance[0])


@dataclass(frozen=True, kw_only=True)
class Driven(Process):
    """A process driven by independent innovations e_t.

    Args:
        innovation: Their law: "normal", "t", "uniform" or "exponential", shifted and scaled to be standard.
        df: The degrees of freedom of t innovations, 5 if it is None.
    """

    innovation: str = "normal"
    df: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        innovation_law(self.innovation, self.df)

    @cached_property
    def shocks(self) -> Innovation:
        """The innovations' law."""
        return innovation_law(self.innovation, self.df)


def white(lags: Array, sd: float) -> Array:
    """The autocovariance of uncorrelated values."""
    return np.where(np.asarray(lags) == 0, sd**2, 0.0)
