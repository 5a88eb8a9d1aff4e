"""Bandwidth rules: schedules in n, the rule of thumb, the oracle, and a user's function."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Protocol

import numpy as np

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import require, require_between, require_count
from simstudy.estimators.folds import Folds
from simstudy.estimators.spread import normal_reference, spreads
from simstudy.estimators.ties import are_tied, rounding_step
from simstudy.formula.calculus import evaluate
from simstudy.formula.order import Order, order_in_n
from simstudy.formula.tree import exact, parse
from simstudy.windows.kernels import Kernel

_BRIDGE = 1.25  # rounding steps in the least bandwidth; below it, an estimate is a row of spikes
_GAUSSIAN_BRIDGE = 0.5  # the same, where the bandwidth is a standard deviation


class Tunable(Protocol):
    """What a bandwidth rule may ask of its estimator. `CurveEstimator` explains each member."""

    @property
    def order(self) -> int: ...

    @property
    def boundary_order(self) -> int: ...

    @property
    def target(self) -> int: ...

    @property
    def shape(self) -> Kernel: ...

    @property
    def plain(self) -> "Tunable": ...

    def left_out_fits(self, at: Array, bandwidth: float | Array, folds: Folds) -> list[Array]: ...


def _common_width(bandwidth: float, n: int) -> float:
    return bandwidth


@dataclass(frozen=True)
class Context:
    """What a rule may ask about the study, at one size."""

    n: int
    individuals: int
    dimension: int
    estimator: Tunable
    best: Order | None = None  # the bandwidth that minimises the theorem's bound
    widths: Callable[[float, int], float | Array] = _common_width  # each individual's, from the common one and n
    risks: Callable[[Array, int], Array] | None = None  # simulated risks of bandwidths, on data set aside for this
    spread: float = 1.0  # the design's standard deviation; 1 for a fixed design, or if it is unknown


@dataclass(frozen=True, kw_only=True)
class Bandwidth(ABC):
    """A rule that gives the bandwidth h."""

    option: ClassVar[str]  # its name in study files
    random: ClassVar[bool] = False  # whether it is chosen anew from each sample
    scheduled: ClassVar[bool] = False  # whether it is a formula in n, known before any simulation

    def check(self, estimator: Tunable) -> None:  # noqa: B027
        """Refuse an estimator that this rule cannot serve."""

    def order(self, usual: Order, individuals: Order) -> Order | None:
        """The bandwidth's order in n. None judges the study against the bound's best rate."""
        return None

    @abstractmethod
    def value(self, context: Context, x: Array, y: Array | None) -> float:
        """The bandwidth. A rule that is neither random nor scheduled is shown one pilot sample."""


def usual_order(estimator: Tunable, dimension: int) -> Order:
    """n^(-1/(2r+d)), the order that is best for squared error on independent data and a smooth truth."""
    return Order(Fraction(-1, 2 * estimator.order + dimension))


@dataclass(frozen=True, kw_only=True)
class Optimal(Bandwidth):
    """h = scale × the design's standard deviation × the order that minimises the theorem's bound.

    The order includes its log factor. If there is no bound in h, it is the usual n^(-1/(2r+d)).

    Args:
        scale: The constant in front.
    """

    scale: float = 1.0

    option = "optimal"
    scheduled = True

    def __post_init__(self) -> None:
        require_between("scale", self.scale, 0, math.inf)

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        order = context.best or usual_order(context.estimator, context.dimension)
        return self.scale * context.spread * float(order.at(context.n))


@dataclass(frozen=True, kw_only=True)
class Power(Bandwidth):
    """h = scale n^-exponent.

    Args:
        scale: The constant in front.
        exponent: From 0 to 2.
        log: Whether h is scale (log n / n)^exponent instead.
    """

    scale: float = 1.0
    exponent: float = 0.2
    log: bool = False

    option = "power"
    scheduled = True

    def __post_init__(self) -> None:
        require_between("scale", self.scale, 0, math.inf)
        require_between("exponent", self.exponent, 0, 2, "[]")

    def order(self, usual: Order, individuals: Order) -> Order:
        power = Fraction(exact(self.exponent))
        if self.log:
            return Order(-power, power)
        return Order(-power)

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        return self.scale * float(self.order(Order(), Order()).at(context.n))


@dataclass(frozen=True, kw_only=True)
class Formula(Bandwidth):
    """h is a formula.

    Args:
        formula: A sum of power terms in n (or T) and a panel's number of individuals, N.
    """

    formula: str = "n^(-1/5)"

    option = "formula"
    scheduled = True

    def __post_init__(self) -> None:
        order_in_n(self.formula, "formula", Order())

    def order(self, usual: Order, individuals: Order) -> Order:
        return order_in_n(self.formula, "bandwidth.formula", individuals)

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        values = {"n": float(context.n), "T": float(context.n), "N": float(context.individuals)}
        return float(evaluate(parse(self.formula, "bandwidth.formula", values), values))


def reference_bandwidth(context: Context, spread: float) -> float:
    """The bandwidth of least integrated squared error for a normal density of standard deviation `spread`."""
    constant = normal_reference(context.estimator.shape, context.dimension)
    rate = usual_order(context.estimator, context.dimension).at(context.n)
    return float(constant * spread * rate)


def silverman(context: Context, x: Array) -> float:
    """The reference bandwidth for the spread of x, or for the geometric mean of its coordinates' spreads."""
    each = spreads(x.reshape(-1, context.dimension))
    require(each.all(), "bandwidth", "cannot be chosen from these data: they have no spread.")
    return reference_bandwidth(context, math.exp(np.log(each).mean()))


def bridging_bandwidth(context: Context, x: Array) -> float:
    """The least bandwidth whose windows hold enough distinct values of a rounded x for a fit; 0 without ties."""
    columns = x.reshape(-1, context.dimension).T
    step = max((rounding_step(column) for column in columns if are_tied(column)), default=0.0)
    degree = max(context.estimator.boundary_order - 1, 1)  # of a local polynomial
    return step * degree * (_GAUSSIAN_BRIDGE if context.estimator.shape.gaussian else _BRIDGE)


@dataclass(frozen=True, kw_only=True)
class RuleOfThumb(Bandwidth):
    """Silverman's normal reference: the best bandwidth for a density estimate on normal data with x's spread.

    The spread is the smaller of the standard deviation and the interquartile range over 1.349. In a regression on
    tied values of x, the bandwidth is kept wide enough to bridge the steps between them.
    """

    option = "rule_of_thumb"
    random = True

    def order(self, usual: Order, individuals: Order) -> Order | None:
        return usual

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        bandwidth = silverman(context, x)
        if y is None:
            return bandwidth
        return max(bandwidth, bridging_bandwidth(context, x))


@dataclass(frozen=True, kw_only=True)
class Oracle(Bandwidth):
    """The bandwidth of least simulated risk at each n, on samples that the study does not reuse.

    Args:
        replications: The number of those samples.
    """

    replications: int = 200

    option = "oracle"

    def __post_init__(self) -> None:
        require_count("replications", self.replications, 2, limits.REPLICATIONS)

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        assert context.risks is not None
        start = reference_bandwidth(context, context.spread)
        if spreads(x.reshape(-1, context.dimension)).all():  # one sample of a sticky design may never move
            start = silverman(context, x)
        return self._refined(context.risks, self._bracketed(context.risks, start))

    def _bracketed(self, risks_of: Callable[[Array, int], Array], centre: float) -> float:
        """Move five bandwidths, a factor of 2 apart, until the best is not at an end. A few samples will do."""
        samples = min(self.replications, max(self.replications // 4, 25))
        for _ in range(4):
            candidates = centre * 2.0 ** np.arange(-2, 3)
            risks = risks_of(candidates, samples)
            best = int(np.argmin(risks))
            if not np.isfinite(risks).any():  # windows are empty, so widen them
                best = 4
            centre = float(candidates[best])
            if 0 < best < 4:
                break
        return centre

    def _refined(self, risks_of: Callable[[Array, int], Array], centre: float) -> float:
        """The minimum of a cubic in log h through the log risks near the best. They rise faster on the right."""
        steps = np.linspace(-0.75, 0.75, 7)
        risks = risks_of(centre * np.exp(steps), self.replications)
        best = int(np.argmin(risks))
        near = slice(max(best - 2, 0), best + 3)
        if best in (0, 6) or not np.isfinite(risks[near]).all() or risks[best] <= 0:
            return centre * math.exp(steps[best])
        cubic = np.polyfit(steps[near], np.log(risks[near]), 3)
        fine = np.linspace(steps[best - 1], steps[best + 1], 101)
        return centre * math.exp(fine[np.polyval(cubic, fine).argmin()])


def takes_y(function: Callable[..., float]) -> bool:
    """Whether a user's rule has a second positional parameter."""
    kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
    return sum(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds) > 1


@dataclass(frozen=True, kw_only=True)
class CustomBandwidth(Bandwidth):
    """A user's rule, applied to each sample.

    Args:
        function: `function(x, y)` returns h. For a density, y is None or may be left out.
        exponent: Give it if h is known to fall as n^-exponent.
    """

    function: Callable[..., float]
    exponent: float | None = None

    option = "custom"
    random = True

    def order(self, usual: Order, individuals: Order) -> Order | None:
        if self.exponent is None:
            return None
        return Order(-Fraction(exact(self.exponent)))

    def value(self, context: Context, x: Array, y: Array | None) -> float:
        if y is not None:
            return float(self.function(x.copy(), y.copy()))
        if takes_y(self.function):
            return float(self.function(x.copy(), None))
        return float(self.function(x.copy()))
