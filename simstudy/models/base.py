"""What every model offers to a study."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from numpy.random import Generator

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import require_between, require_count
from simstudy.estimators.base import KernelEstimator
from simstudy.formula.order import CONSTANT, Order
from simstudy.processes.base import Process

Kinks = dict[float, float] | None  # each point where the truth is rough, with its smoothness; None if unknown


class Sample(NamedTuple):
    x: Array
    y: Array | None = None


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    kind: ClassVar[str]
    region: ClassVar[tuple[float, float]] = (-1.0, 1.0)  # the default of loss.interval
    point: ClassVar[float] = 0.0  # the default of loss.at

    dimension: int = 1
    smoothness: float | None = None  # of the truth, where it cannot be read from the formula

    def __post_init__(self) -> None:
        require_count("dimension", self.dimension, 1, limits.DIMENSION)
        if self.smoothness is not None:
            require_between("smoothness", self.smoothness, 0, math.inf, "(]")

    @abstractmethod
    def draw(self, n: int, rng: Generator) -> Sample:
        """One sample. In one dimension x has no trailing axis."""

    @abstractmethod
    def truth(self, at: Array, derivative: int = 0) -> Array: ...

    @abstractmethod
    def kinks(self, low: float, high: float) -> Kinks: ...

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """The quantities that theorems ask about. A key that ends in + is a lower bound."""

    @abstractmethod
    def memory(self, n: int) -> int:
        """Bytes at the peak of one replication."""

    def prefix(self, sample: Sample, n: int) -> Sample:
        """The start of a longer sample."""
        return Sample(sample.x[:n], None if sample.y is None else sample.y[:n])

    def smoothed(self, estimator: KernelEstimator, at: Array, bandwidth: float, n: int) -> Array | None:
        """The estimator with each of its sums replaced by that sum's expectation, where this is known."""
        return None

    def observations(self, n: int) -> int:
        return n

    def bandwidths(self, bandwidth: float, n: int) -> float | Array:
        return bandwidth

    @property
    def law_is_known(self) -> bool:
        """Whether the design's law is known, which the bias part needs."""
        return True

    @property
    def individuals_order(self) -> Order:
        return CONSTANT

    @property
    def truth_error(self) -> float:
        """The error of a truth that is itself computed numerically."""
        return 0.0


def declared(process: Process, **names: str) -> dict[str, Any]:
    """A process's facts under the names that theorems use: `v="mixing_size"` gives {"v": ...}."""
    facts = process.facts
    return {name + "+" * (field in facts.at_least): getattr(facts, field) for name, field in names.items()}


def smallest(*values: float | None) -> float | None:
    return None if None in values else min(value for value in values if value is not None)


def moment_index(moments: float | None) -> float | None:
    """The second paper's q = 1 - 2/p, for p moments."""
    return None if moments is None else max(1 - 2 / moments, 0)


def merged(*kinks: Kinks, low: float, high: float) -> Kinks:
    """The kinks of a product of functions, on [low, high]."""
    if None in kinks:
        return None
    pairs = sorted((pair for each in kinks for pair in (each or {}).items()), key=lambda pair: -pair[1])
    return {point: smoothness for point, smoothness in pairs if low - 1e-12 <= point <= high + 1e-12}
