"""Bandwidth rules: schedules in n, the rule of thumb, the oracle, and a user's function."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

import numpy as np

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import require_between, require_count
from simstudy.estimators.base import Estimator, KernelEstimator
from simstudy.formula.function import evaluate
from simstudy.formula.order import Order, order_in_n
from simstudy.formula.tree import exact, parse
from simstudy.windows.kernels import KERNELS


@dataclass(frozen=True)
class Context:
    """What a rule may ask about the study, at one size."""

    n: int
    individuals: int
    dimension: int
    estimator: Estimator
    best: Order | None  # the bandwidth that minimises the theorem's bound
    widths: Callable[[float, int], float | Array]  # each individual's bandwidth, from the common one and n
    risks: Callable[[Array, int], Array]  # simulated risks of bandwidths, on data set aside for this


@dataclass(frozen=True, kw_only=True)
class Bandwidth(ABC):
    random: ClassVar[bool] = False  # whether it is chosen anew from each sample
    scheduled: ClassVar[bool] = False  # whether it is a formula in n, known before any simulation

    def order(self, usual: Order, individuals: Order) -> Order | None:
        """Its order in n. None judges the study against the bound's best rate."""
        return None

    @abstractmethod
    def value(self, context: Context, x: Array, y: Array | None) -> float:
        """The bandwidth. A rule that is neither random nor scheduled is shown one pilot sample."""


def usual_order(estimator: Estimator, dimension: int) -> Order:
    """The order that is best for squared error on independent data and a smooth truth."""
    return Order(Fraction(-1, 2 * estimator.order + dimension))


@dataclass(frozen=True, kw_only=True)
class Optimal(Bandwidth):
    """`scale` times the order, log factor included, that minimises the theorem's bound.

    If there is no bound in h, it takes the usual order.
    """

    scale: float = 1.0

    scheduled = True

    def __post_init__(self) -> None:
        require_between("scale", self.scale, 0, math.inf)

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        order = context.best or usual_order(context.estimator, context.dimension)
        return self.scale * float(order.at(context.n))


@dataclass(frozen=True, kw_only=True)
class Power(Optimal):
    """h = scale n^-exponent, or scale (log n / n)^exponent with `log`."""

    exponent: float = 0.2
    log: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("exponent", self.exponent, 0, 2, "[]")

    def order(self, usual: Order, individuals: Order) -> Order:
        power = exact(self.exponent)
        return Order(-power, power * self.log)

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        return self.scale * float(self.order(Order(), Order()).at(context.n))


@dataclass(frozen=True, kw_only=True)
class Formula(Bandwidth):
    """Any sum of power terms in n (or T) and N."""

    formula: str

    scheduled = True

    def __post_init__(self) -> None:
        order_in_n(self.formula, "formula", Order())

    def order(self, usual: Order, individuals: Order) -> Order:
        return order_in_n(self.formula, "bandwidth.formula", individuals)

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        values = {"n": float(context.n), "T": float(context.n), "N": float(context.individuals)}
        return float(evaluate(parse(self.formula, "bandwidth.formula", values), values))


@dataclass(frozen=True, kw_only=True)
class RuleOfThumb(Bandwidth):
    """The bandwidth that minimises the MISE of a density estimate on normal data with x's spread.

    The spread is the smaller of the standard deviation and the interquartile range over 1.349.
    """

    random = True

    def order(self, usual: Order, individuals: Order) -> Order | None:
        return usual

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        estimator, d = context.estimator, context.dimension
        kernel = estimator.shape if isinstance(estimator, KernelEstimator) else KERNELS["epanechnikov"]
        r, points = kernel.order, x.reshape(-1, d)
        points = points[:: len(points) // 2**15 | 1]  # this many give the spread to within 1%
        low, high = np.quantile(points, [0.25, 0.75], axis=0)
        deviation = points.std(axis=0)
        spread = np.where(high > low, np.minimum(deviation, (high - low) / 1.349), deviation)
        own = math.factorial(2 * r) / (2 ** (2 * r) * math.factorial(r))  # roughness of the normal's r-th derivative
        cross = (math.factorial(r) / (2**r * math.factorial(r // 2))) ** 2
        roughness = d * (own + (d - 1) * cross) / (2 * math.sqrt(math.pi)) ** d
        constant = (
            d
            * kernel.integral(squared=True) ** d
            * math.factorial(r) ** 2
            / (2 * r * kernel.integral(r) ** 2 * roughness)
        )
        rate = usual_order(estimator, d).at(context.n)
        return float(constant ** (1 / (2 * r + d)) * (spread.prod() ** (1 / d) or 1.0) * rate)


@dataclass(frozen=True, kw_only=True)
class Oracle(Bandwidth):
    """At each n, the bandwidth of least risk over `replications` samples that the study does not reuse."""

    replications: int = 200

    def __post_init__(self) -> None:
        require_count("replications", self.replications, 2, limits.REPLICATIONS)

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        centre = RuleOfThumb().value(context, x, y)
        for _ in range(4):  # move a coarse grid until its minimum is inside
            coarse = centre * 2.0 ** np.arange(-2, 3)
            risks = context.risks(coarse, min(self.replications, max(self.replications // 4, 25)))
            best = int(np.argmin(risks)) if np.isfinite(risks).any() else 4
            centre = coarse[best]
            if 0 < best < 4:
                break
        steps = np.linspace(-0.75, 0.75, 7)
        risks = context.risks(centre * np.exp(steps), self.replications)
        best = int(np.argmin(risks))
        near = slice(max(best - 2, 0), best + 3)
        if 0 < best < 6 and np.isfinite(risks[near]).all() and risks[best] > 0:
            fine = np.linspace(steps[best - 1], steps[best + 1], 101)
            cubic = np.polyfit(steps[near], np.log(risks[near]), 3)  # the risk rises faster on the right
            return float(centre * np.exp(fine[np.polyval(cubic, fine).argmin()]))
        return float(centre * np.exp(steps[best]))


def takes_y(function: Callable[..., float]) -> bool:
    """Whether a user's rule has a second positional parameter."""
    kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
    return sum(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds) > 1


@dataclass(frozen=True, kw_only=True)
class CustomBandwidth(Bandwidth):
    """`function(x, y)`, where densities have no y, or None. Give `exponent` if h is known to fall as n^-exponent."""

    function: Callable[..., float]
    exponent: float | None = None

    random = True

    def order(self, usual: Order, individuals: Order) -> Order | None:
        return None if self.exponent is None else Order(-exact(self.exponent))

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        rest = [y.copy()] if y is not None else [None] * takes_y(self.function)
        return float(self.function(x.copy(), *rest))
