"""What every model offers to a study."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

from numpy.random import Generator

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import require, require_between, require_count
from simstudy.formula.order import CONSTANT, Order
from simstudy.models.symbols import Symbols
from simstudy.processes.laws import Law

Indices = Mapping[str, Any]  # a point of the ladder, such as {"n": 100} or {"N": 4, "T": 8}
Kinks = dict[float, float] | None  # each point where the truth is rough, with its smoothness; None if unknown

_PROCESSES = ("process", "noise", "common_process", "common_noise")  # the fields that hold one


class Sample(NamedTuple):
    """What one replication draws.

    Attributes:
        data: What the estimators are given.
        truth: What they estimate, if that changes from one replication to the next.
    """

    data: Any
    truth: Any = None


class Observed(NamedTuple):
    """The data of a curve model: positions, and responses unless the curve is their density."""

    x: Array
    y: Array | None = None


class Population(NamedTuple):
    """One kind of individual: its share of the sample, its design's law, and its multiple of the bandwidth."""

    share: float
    law: Law | None
    multiple: float = 1.0


Sampler = Callable[[Generator], Sample]


def length(point: Indices) -> int:
    """The length of a sample: the index n or T, or else the only index."""
    names = [name for name in ("n", "T") if name in point] or list(point)
    require(len(names) == 1, "sizes", "must have one index named n or T, for the length of this model's samples.")
    require_count("sizes", point[names[0]], 1, limits.SIZE)
    return int(point[names[0]])


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """A way to draw data. A subclass needs only `draw`; its fields are its keys in a study file."""

    option: ClassVar[str] = "custom"  # its name in study files
    data: ClassVar[tuple[str, ...]] = ()  # the kinds of data that it offers; empty if it does not say
    cuts_paths: ClassVar[bool] = False  # whether it has `prefix`; otherwise a nested run restarts its stream

    @abstractmethod
    def draw(self, n: int, rng: Generator) -> Sample:
        """One sample of size `n`, with every random number taken from `rng`."""

    def sampler(self, point: Indices) -> Sampler:
        """`draw` at one point of the ladder. Work that all replications share is done here, once."""
        return partial(self.draw, length(point))

    def at(self, point: Indices) -> "Model":
        """The model at one point of the ladder, with any index beside the length taken in."""
        require(len(point) == 1, "sizes", f"has the indices {', '.join(point)}, and this model takes only a length.")
        length(point)
        return self

    def prefix(self, sample: Sample, n: int) -> Sample:
        """The start of a longer sample, if the model `cuts_paths`."""
        raise NotImplementedError

    def observations(self, n: int) -> int:
        """How many values a sample of length `n` holds."""
        return n

    def symbols(self) -> Symbols:
        """The quantities that theorems may ask about, under the names that their formulas use."""
        return {}


@dataclass(frozen=True, kw_only=True)
class CurveModel(Model):
    """A model whose data are `Observed`, and whose truth is a regression function or a density.

    Args:
        dimension: The number of coordinates of x. In one dimension x has no trailing axis.
        smoothness: The truth's Hölder smoothness, where it cannot be read from its formula.
    """

    cuts_paths: ClassVar[bool] = True
    default_loss: ClassVar[str] = "mse"

    dimension: int = 1
    smoothness: float | None = None

    def __post_init__(self) -> None:
        require_count("dimension", self.dimension, 1, limits.DIMENSION)
        if self.smoothness is not None:
            require_between("smoothness", self.smoothness, 0, math.inf, "(]")
        for key in _PROCESSES:
            if (part := getattr(self, key, None)) is not None:
                from simstudy.processes.custom import as_process  # it brings in the compiled loops

                object.__setattr__(self, key, as_process(part, key))

    @abstractmethod
    def truth(self, at: Array, derivative: int = 0) -> Array:
        """The true curve, or one of its derivatives, at each point of `at`."""

    def kinks(self, low: float, high: float) -> Kinks:
        """The points of [low, high] at which the truth or the design's density is rough."""
        return None

    def at(self, point: Indices) -> "CurveModel":
        super().at(point)
        return self

    def prefix(self, sample: Sample, n: int) -> Sample:
        x, y = sample.data
        if y is not None:
            y = y[:n]
        return Sample(Observed(x[:n], y), sample.truth)

    def design(self, n: int) -> Array | None:
        """The positions x, if every replication has the same."""
        return None

    def populations(self, n: int) -> list[Population]:
        """The kinds of individual in a sample of length `n`; for n = 0, every kind that can occur."""
        return [Population(1.0, None)]

    def bandwidths(self, bandwidth: float, n: int) -> float | Array:
        """Each individual's bandwidth, given the common one."""
        return bandwidth

    @property
    def region(self) -> tuple[float, float]:
        """The default of loss.interval."""
        return -1.0, 1.0

    @property
    def point(self) -> float:
        """The default of loss.at."""
        return 0.0

    @property
    def bounded(self) -> bool:
        """Whether the truth exists only within `region`."""
        return False

    @property
    def spread(self) -> float:
        """The scale of the design, which a bandwidth has to follow."""
        return 1.0

    @property
    def law_is_known(self) -> bool:
        """Whether the design's law is known, which an exact bias needs."""
        return all(population.law for population in self.populations(0))

    @property
    def individuals_order(self) -> Order:
        """How the number of individuals grows with the length."""
        return CONSTANT

    @property
    def truth_error(self) -> float:
        """The error of a truth that is itself computed numerically."""
        return 0.0


def merged(*kinks: Kinks, low: float, high: float) -> Kinks:
    """The kinks of a product of functions on [low, high]: at each point, the roughest factor's."""
    found: dict[float, float] = {}
    for factor in kinks:
        if factor is None:
            return None
        for point, smoothness in factor.items():
            if low - 1e-12 <= point <= high + 1e-12:
                found[point] = min(smoothness, found.get(point, math.inf))
    return found
