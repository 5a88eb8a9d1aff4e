"""What a bound claims of one study: its order along a ladder, or its terms on a grid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import ParameterError, quote, require
from simstudy.formula.calculus import evaluate
from simstudy.formula.order import CONSTANT, Order
from simstudy.formula.tree import parse
from simstudy.ladder import Axis, Point

MET = "met"
NOT_MET = "not met"
UNKNOWN = "unknown"

Over = Mapping[str, Sequence[float]]  # each varying parameter's listed values, or some that span its range
Terms = tuple[tuple[str, ...], ...]  # a bound as the least of several sums

STATED = "The stated bound"

# The usual names of a step. Judged as a size that grows, a step would pass any order that is too high.
_STEPS = ("h", "dt", "dx", "eps", "epsilon", "delta", "step")


def short_name(parameter: str) -> str:
    """A parameter's name in formulas: `noise.rho` is `rho`."""
    return parameter.rpartition(".")[2]


def _evaluated(formula: str, columns: Mapping[str, Any]) -> Array:
    """A formula's value in each row of the columns, even if it names none of them."""
    floats = {short_name(name): np.asarray(values, float) for name, values in columns.items()}
    ones = np.ones(np.broadcast_shapes(*(column.shape for column in floats.values())))
    return ones * evaluate(parse(formula, "rate", floats), floats)


@dataclass(frozen=True, kw_only=True)
class Claim:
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
        bias_order: The order of the bias terms alone, or `order` if the bound does not tell them apart.
        stochastic_order: The order of the other terms, likewise.
        best_bandwidth_order: `best_bandwidth` as an order in the sample's length. On a grid, other indices are fixed.
        terms: The bound is the least of these sums of terms, which are formulas in the indices alone.
        along: On a grid, the bound's order in each index while the others are fixed, where it has one.
        over: The varying parameters on which the bound depends. The fields above are those of its slowest case.
        in_full: A bound that names them, with its constants, as a formula in them and the indices.
        cases: For a bound that depends on them only through the model: each choice of their values, with its `terms`.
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
    terms: Terms = ()
    along: dict[str, str] = field(default_factory=dict)
    over: tuple[str, ...] = ()
    in_full: str | None = None
    cases: tuple[tuple[tuple[float, ...], Terms], ...] = ()

    @property
    def slowness(self) -> tuple[Order, int]:
        """A key by which the slowest of several claims is the greatest. On a grid it only counts their terms."""
        return self.order or CONSTANT, sum(map(len, self.terms))

    def at(self, columns: Mapping[str, Any]) -> Array:
        """The bound's value, given a column of values for each index and each parameter in `over`.

        A bound that names no varying parameter has its constants dropped. What is undefined is NaN.
        """
        if self.in_full is not None:
            return _evaluated(self.in_full, columns)
        bound = np.array(np.nan)
        for values, sums in self.cases or [((), self.terms)]:
            least = np.min([np.sum([_evaluated(term, columns) for term in terms], axis=0) for terms in sums], axis=0)
            matches = [np.equal(columns[name], value) for name, value in zip(self.over, values)]
            bound = np.where(reduce(np.logical_and, matches, np.True_), least, bound)
        return bound

    def term_values(self, indices: Mapping[str, Any]) -> dict[str, Array]:
        """The value of each of `terms`, given a column of values for each index."""
        return {term: _evaluated(term, indices) for terms in self.terms for term in terms}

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


def uniformly(claims: Sequence[tuple[Mapping[str, float], Claim]], listed: bool = True) -> Claim:
    """One claim from those that a theorem makes of the model at each choice of the parameters' values.

    It has the slowest of their orders, and an assumption is met only if it is met at all values.

    Args:
        claims: Each choice of values, by the parameters' names, with the claim there.
        listed: Whether those are all the choices. If they only span a range, the bound must be the same at each.
    """
    slowest = max((claim for _, claim in claims), key=lambda claim: claim.slowness)
    assumptions: dict[str, str] = {}
    for _, claim in claims:
        for text, state in claim.assumptions.items():
            assumptions[text] = max(state, assumptions.get(text, MET), key=(MET, UNKNOWN, NOT_MET).index)
    slowest = replace(slowest, assumptions=assumptions)
    if all((claim.terms, claim.in_full) == (slowest.terms, slowest.in_full) for _, claim in claims):
        return slowest

    names = tuple(claims[0][0])
    problem = f"has a bound that changes with {' and '.join(names)}. List the values, or write the bound in them."
    require(listed and not slowest.in_full, "theory", problem)
    cases = tuple((tuple(float(values[name]) for name in names), claim.terms) for values, claim in claims)
    return replace(slowest, over=names, cases=cases)
