"""A bound on a grid, with a fitted constant for each term.

A bound t_1 + ... + t_m says nothing of its constants, nor of how its terms combine where they meet: errors add as
a + b, or as sqrt(a^2 + b^2). Every power mean (sum_j (c_j t_j)^q)^(1/q) is within a constant times the bound, and
stays so if a term is given *slack*, so that it falls faster in some index. The risk is described by the best of these.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.optimize import least_squares

from simstudy.arrays import Array
from simstudy.errors import ParameterError
from simstudy.formula.order import Order
from simstudy.ladder import Axis
from simstudy.rates.grid_surface import Surface
from simstudy.theory.claim import Claim
from simstudy.theory.reading import stated

# q is 1 where errors add, 2 where their squares add, and 1/2 for the square of a sum. At 8 the sum is a maximum, and
# near 0 it is a geometric mean, as 1/sqrt(N T) is of 1/N and 1/T.
_Q_RANGE = (0.05, 8.0)
_Q_USUAL = 1.4
LOG_Q_SD = 0.5
_PRICE = 4.0  # in chi-square, that each slack must earn: about the 5% point
_DEEPEST = 30.0  # a term's log is no further than this below the bound's, so that a term may be 0 at some points


@dataclass(frozen=True)
class Terms:
    """A bound's terms at the points of a grid.

    Attributes:
        names: Their formulas.
        logs: Their logs, with a column for each term.
        sums: The bound is the least of several sums. This has the columns of each.
    """

    names: list[str]
    logs: Array
    sums: list[list[int]]

    @classmethod
    def of(cls, claim: Claim, points: Mapping[str, Array]) -> "Terms":
        values = claim.term_values(points)
        names = list(values)
        with np.errstate(divide="ignore"):
            logs = np.log(np.column_stack(list(values.values())))
        logs = np.where(np.isfinite(logs), logs, logs.max(axis=1, keepdims=True) - _DEEPEST)
        return cls(names, logs, [[names.index(term) for term in terms] for terms in claim.terms])

    def combine(self, logs: Array, q: float) -> tuple[Array, Array]:
        """The log of the bound whose terms have these `logs`, and each term's share, which is its derivative."""
        inner = [_soft_maximum(logs[:, columns], q) for columns in self.sums]
        total, outer_shares = _soft_maximum(np.column_stack([value for value, _ in inner]), -q)
        shares = np.zeros(logs.shape)
        for columns, (_, inner_shares), outer in zip(self.sums, inner, outer_shares.T):
            shares[:, columns] += inner_shares * outer[:, None]
        return total, shares


def _soft_maximum(logs: Array, q: float) -> tuple[Array, Array]:
    """log (sum_j exp(q logs_j))^(1/q) in each row, with its derivatives. A negative q gives a soft minimum."""
    top = (q * logs).max(axis=1, keepdims=True)
    parts = np.exp(q * logs - top)
    total = parts.sum(axis=1, keepdims=True)
    return ((top + np.log(total)) / q)[:, 0], parts / total


def order_of(term: str, axis: Axis, points: Mapping[str, Array], slope: float) -> Order:
    """A term's order in one index while the others are fixed; or, if it has none, the power `slope` that it shows."""
    fixed = {name: float(np.median(column)) for name, column in points.items() if name != axis.name}
    try:
        order = stated(term, [axis], params=fixed).order
    except ParameterError:
        order = None
    if order is None or order.rate or not order.defined_at(axis.size(points[axis.name])).all():
        return Order(power=Fraction(slope).limit_denominator(1000))
    return order


@dataclass(frozen=True)
class FittedBound:
    """The power mean of a bound's terms that is closest to the risk.

    Attributes:
        logs: Its log at each point.
        shares: Each term's share of it at each point.
        by_log_q: The derivative of `logs` by log q.
        log_constants: The log of each term's constant.
        q: The power in which the terms add.
        slack: The power by which each term, in a row, is made to fall faster in each index.
        cost: Chi-square, plus the price of the slacks.
    """

    logs: Array
    shares: Array
    by_log_q: Array
    log_constants: Array
    q: float
    slack: Array
    cost: float

    @classmethod
    def of(cls, surface: Surface, terms: Terms, loose: Sequence[int] = ()) -> "FittedBound":
        """Fit each log c, log q, and the slacks at the positions `loose`, by least squares with a prior on log q."""
        count, indices = len(terms.names), surface.x.shape[1]
        root = np.sqrt(surface.weights)

        def at(parameters: Array) -> FittedBound:
            log_constants, q, slack = parameters[:count], math.exp(parameters[count]), np.zeros((count, indices))
            slack.flat[list(loose)] = parameters[count + 1 :]
            logs = terms.logs + log_constants - surface.centred @ slack.T
            total, shares = terms.combine(logs, q)
            cost = surface.weights @ (total - surface.y) ** 2 + (math.log(q / _Q_USUAL) / LOG_Q_SD) ** 2
            by_log_q = (shares * logs).sum(axis=1) - total
            return cls(total, shares, by_log_q, log_constants, q, slack, cost + _PRICE * len(loose))

        def residuals(parameters: Array) -> Array:
            return np.append(root * (at(parameters).logs - surface.y), (parameters - start)[count] / LOG_Q_SD)

        def jacobian(parameters: Array) -> Array:
            bound = at(parameters)
            columns = np.column_stack([bound.shares, bound.by_log_q, -bound.tilts(surface)[:, list(loose)]])
            return np.vstack([root[:, None] * columns, np.eye(len(start))[count] / LOG_Q_SD])

        level = np.median(surface.y[:, None] - terms.logs, axis=0)
        start = np.r_[level, math.log(_Q_USUAL), np.full(len(loose), 0.01)]
        low = np.r_[level - _DEEPEST, math.log(_Q_RANGE[0]), np.zeros(len(loose))]
        high = np.r_[level + _DEEPEST, math.log(_Q_RANGE[1]), np.full(len(loose), np.inf)]
        return at(least_squares(residuals, start, jacobian, (low, high), ftol=1e-4, max_nfev=100).x)

    def loosened(self, surface: Surface, terms: Terms) -> "FittedBound":
        """The bound with the slacks that earn their price, which are added one at a time."""
        best, loose = self, list[int]()
        while rest := [each for each in range(self.slack.size) if each not in loose]:
            trials = {each: self.of(surface, terms, [*loose, each]) for each in rest}
            chosen = min(rest, key=lambda each: trials[each].cost)
            if trials[chosen].cost >= best.cost:
                break
            best, loose = trials[chosen], [*loose, chosen]
        return best

    def tilts(self, surface: Surface) -> Array:
        """The derivatives of `logs` by the power of each index in each term, in the order of `slack.flat`."""
        return (self.shares[:, :, None] * surface.centred[:, None]).reshape(len(self.logs), -1)
