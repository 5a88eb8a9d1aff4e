"""What a bound claims of one study: its order along a ladder, or its terms on a grid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import ParameterError, quote, require
from simstudy.formula.calculus import evaluate
from simstudy.formula.order import CONSTANT, Order
from simstudy.formula.tree import parse
from simstudy.ladder import Axis, Ladder, Point
from simstudy.plain import Keyed

MET = "met"
NOT_MET = "not met"
UNKNOWN = "unknown"

STATED = "The stated bound"

# The usual names of a step. Judged as a size that grows, a step would pass any order that is too high.
_STEPS = ("h", "dt", "dx", "eps", "epsilon", "delta", "step")


@dataclass(frozen=True, kw_only=True)
class Claim(Keyed):
    """A bound applied to one study.

    Attributes:
        theorem: The theorem's title.
        formula: The bound as it was written.
        mode: "in mean", "in probability" or "almost surely".
        parameters: The value of each parameter in the formula.
        bound: The bound multiplied out, with those values, for the loss as it is measured.
        rate: Its order at the study's bandwidth. On a grid, its terms at that bandwidth.
        theory_exponent: The a of n^-a, or of h^a for an index that tends to 0. None on a grid.
        exact_exponent: The same as a fraction.
        log_power: The power of the rate's log factor.
        dominant: The terms of `bound` that have the order `rate`.
        bandwidth: The order of the bandwidth at which the bound is taken.
        bandwidth_exponent: Its exponent.
        best_bandwidth: The order of the bandwidth that minimises the bound.
        best_bandwidth_exponent: Its exponent.
        best_rate: The bound's order at that bandwidth.
        best_exponent: Its exponent.
        smallest_kappa: In a panel, the kappa past which N = T^kappa no longer improves the best rate.
        exponent_at_smallest_kappa: The best rate's exponent from there on.
        assumptions: Each assumption, and whether it is "met", "not met" or "unknown".
        order: `rate` as an order in the growing size of the one axis. None on a grid.
        bias_order: That of the bias terms alone, or `order` if the bound does not tell them apart.
        stochastic_order: That of the other terms, likewise.
        best_bandwidth_order: `best_bandwidth` as an order in the sample's length. On a grid, other indices are fixed.
        terms: The bound is the least of these sums of terms, which are formulas in the indices alone.
        along: On a grid, the bound's order in each index while the others are fixed, where it has one.
    """

    theorem: str = STATED
    formula: str
    mode: str = "in mean"
    parameters: dict[str, str] = field(default_factory=dict)
    bound: str = ""
    rate: str = ""
    theory_exponent: float | None = None
    exact_exponent: str | None = None
    log_power: float = 0.0
    dominant: tuple[str, ...] = ()
    bandwidth: str | None = None
    bandwidth_exponent: float | None = None
    best_bandwidth: str | None = None
    best_bandwidth_exponent: float | None = None
    best_rate: str | None = None
    best_exponent: float | None = None
    smallest_kappa: str | None = None
    exponent_at_smallest_kappa: str | None = None
    assumptions: dict[str, str] = field(default_factory=dict)
    order: Order | None = None
    bias_order: Order | None = None
    stochastic_order: Order | None = None
    best_bandwidth_order: Order | None = None
    terms: tuple[tuple[str, ...], ...] = ()
    along: dict[str, str] = field(default_factory=dict)

    def term_values(self, indices: Mapping[str, Any]) -> dict[str, Array]:
        """The value of each of `terms`, given a column of values for each index."""
        columns = {name: np.asarray(values, float) for name, values in indices.items()}
        ones = np.ones(np.broadcast_shapes(*(column.shape for column in columns.values())))
        return {term: ones * evaluate(parse(term, "rate", columns), columns) for terms in self.terms for term in terms}

    def require_defined(self, indices: Mapping[str, Any], axes: Sequence[Axis], key: str = "rate") -> None:
        """Refuse points at which the bound is not positive, such as n = 1 for log(n)/n.

        Args:
            indices: A column of values for each index.
            axes: The free indices.
            key: The setting that errors name.
        """
        (axis, *others) = axes
        if not others and axis.name in _STEPS and not axis.falls and self.order and self.order > CONSTANT:
            problem = f"grows with {axis.name}, which tends to 0 only if its values lie below 1. Use a larger unit."
            raise ParameterError(key, problem)

        values = self.term_values(indices)
        usable = np.all([np.isfinite(each) & (each >= 0) for each in values.values()], axis=0)
        if self.order is None:
            for terms in self.terms:
                usable &= sum(values[term] for term in terms) > 0
        else:
            # An exponential may underflow or overflow, so its value is not asked for.
            usable |= bool(self.order.rate)
            usable &= self.order.defined_at(axis.size(np.asarray(indices[axis.name], float)))
        if usable.all():
            return

        row = int(usable.argmin())
        where = Point(tuple((name, np.asarray(column)[row]) for name, column in indices.items()))
        raise ParameterError(key, f"cannot be {quote(self.formula)}: it is not defined and positive at {where}.")


def stated(
    formula: str,
    ladder_or_axes: Ladder | Sequence[Axis] | None = None,
    key: str = "rate",
    params: Mapping[str, Any] | None = None,
) -> Claim:
    """The claim of a bound in the indices alone.

    Args:
        formula: The bound, such as "sqrt(s*log(p)/n)".
        ladder_or_axes: The indices; n by default. With a ladder, the bound is also checked at each of its points.
        key: The setting that errors name.
        params: The values of any other names in the formula.
    """
    from simstudy.theory.reading import Reading, Symbols

    require(isinstance(formula, str | int | float), key, f"must be a formula, not {quote(formula)}.")
    return Reading.of(str(formula), Symbols.of(ladder_or_axes or [Axis()]), params or {}, key).claim()
