"""Fitting a bound to a grid, with a constant for each term.

A bound t_1 + ... + t_m says nothing of its constants, nor of how its terms combine where they meet: errors add as
a + b, or as sqrt(a^2 + b^2). All of

    (sum_j (c_j t_j)^q)^(1/q),  for q > 0,        and        prod_j t_j^(w_j),  for weights w that sum to 1,

are within a constant times the bound, and stay so if any term is made to fall faster. They are the bound's shapes.
The claim holds if the risk does not gain on some shape.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import OptimizeResult, least_squares, nnls

from simstudy.arrays import Array
from simstudy.rates.grid_surface import Surface

# q is 1 where errors add, 2 where their squares add, and 1/2 for the square of a sum. At 8 the sum is a maximum.
_Q_RANGE = (0.5, 8.0)
_Q_USUAL = 1.5
_LOG_Q_SD = 0.7

# How far a log constant may move while a drift is measured. It only matters where the grid cannot fix the constant.
_LOG_CONSTANT_SD = 1.0

# A richer shape must lower chi-square by this for each further parameter: about the 5% point, with one.
_PRICE = 4.0

# A term's log is taken to be no further than this below the bound's, so that a term may be 0 at some points.
_DEEPEST = 30.0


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
    def of(cls, sums: Sequence[Sequence[str]], values: dict[str, Array]) -> "Terms":
        names = list(values)
        with np.errstate(divide="ignore"):
            logs = np.log(np.column_stack(list(values.values())))
        floor = logs.max(axis=1, keepdims=True) - _DEEPEST
        logs = np.where(np.isfinite(logs), logs, floor)
        return cls(names, logs, [[names.index(term) for term in terms] for terms in sums])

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


@dataclass(frozen=True)
class Shape:
    """One shape of the bound, fitted to the risk.

    Attributes:
        logs: Its log at each point.
        shares: Each term's share of it at each point.
        log_constants: The log of each term's constant.
        q: The power in which the terms add; 0 for a product.
        slack: For each index, the power by which the fitted risk falls faster than the shape. It is 0 or more.
        freedom: A column for each way in which refitting could change `logs`.
        freedom_sd: How far each of those may go.
        cost: Chi-square, plus the price of its parameters.
        tight: Whether it is made of the terms as they were claimed.
    """

    logs: Array
    shares: Array
    log_constants: Array
    q: float
    slack: Array
    freedom: Array
    freedom_sd: Array
    cost: float
    tight: bool

    @property
    def is_product(self) -> bool:
        return self.q == 0


def trend(surface: Surface, terms: Terms) -> Array:
    """Columns that span the log risk if it is a sum like the bound, whatever the powers in its terms."""
    problem = _SumFit(surface, terms, tilts=np.eye(len(terms.names)))
    parameters = problem.solve(least_slack=-np.inf).x
    return np.column_stack([problem.fitted(parameters), problem.derivatives(parameters)])


def fit_shapes(surface: Surface, terms: Terms) -> tuple[Shape, Shape]:
    """The bound with the constants that fit best, and the shape of it that describes the risk most economically."""
    count = len(terms.names)
    indices = surface.x.shape[1]
    plain = _SumFit(surface, terms, tilts=np.zeros((count, 0))).shape()
    shapes = [plain]
    if len(terms.sums) == 1:
        shapes.append(_fit_product(surface, terms))

    # Each richer shape has more parameters, so it cannot win against one that already fits.
    for tilts in (np.ones((count, 1)), np.eye(count)):
        if count > 1 and min(shape.cost for shape in shapes) > len(surface.y) + _PRICE * (count + indices):
            shapes.append(_SumFit(surface, terms, tilts).shape())
    return plain, min(shapes, key=lambda shape: shape.cost)


@dataclass(frozen=True)
class _SumFit:
    """The least squares fit of log risk = (1/q) log sum_j (c_j t_j prod_k size_k^-s_jk)^q.

    Its parameters are each log c, log q, and the slacks s. Each column of `tilts` marks terms that share their
    slacks. With no column, every slack is 0.
    """

    surface: Surface
    terms: Terms
    tilts: Array

    @property
    def _count(self) -> int:
        return len(self.terms.names)

    def _slack(self, parameters: Array) -> Array:
        """A row for each term, and a column for each index."""
        return self.tilts @ parameters[self._count + 1 :].reshape(-1, self.surface.x.shape[1])

    def _evaluate(self, parameters: Array) -> tuple[Array, Array, Array]:
        """The log of each scaled term, that of their sum, and their shares."""
        logs = self.terms.logs + parameters[: self._count] - self.surface.centred @ self._slack(parameters).T
        return logs, *self.terms.combine(logs, q=math.exp(parameters[self._count]))

    def fitted(self, parameters: Array) -> Array:
        return self._evaluate(parameters)[1]

    def derivatives(self, parameters: Array) -> Array:
        logs, total, shares = self._evaluate(parameters)
        by_log_q = (shares * logs).sum(axis=1) - total
        by_slack = -(shares @ self.tilts)[:, :, None] * self.surface.centred[:, None, :]
        return np.column_stack([shares, by_log_q, by_slack.reshape(len(logs), -1)])

    def solve(self, least_slack: float = 0.0) -> OptimizeResult:
        """Start with each term as large as the risk at a typical point. A last residual draws q towards its start."""
        root = np.sqrt(self.surface.weights)
        level = np.median(self.surface.y[:, None] - self.terms.logs, axis=0)
        slacks = np.ones(self.tilts.shape[1] * self.surface.x.shape[1])
        start = np.concatenate([level, [math.log(_Q_USUAL)], 0.01 * slacks])
        low = np.concatenate([level - _DEEPEST, [math.log(_Q_RANGE[0])], least_slack * slacks])
        high = np.concatenate([level + _DEEPEST, [math.log(_Q_RANGE[1])], np.inf * slacks])
        prior = np.eye(len(start))[self._count] / _LOG_Q_SD

        def residuals(parameters: Array) -> Array:
            return np.append(root * (self.fitted(parameters) - self.surface.y), prior @ (parameters - start))

        def jacobian(parameters: Array) -> Array:
            return np.vstack([root[:, None] * self.derivatives(parameters), prior])

        return least_squares(residuals, start, jacobian, (low, high), ftol=1e-4, max_nfev=100)

    def shape(self) -> Shape:
        best = self.solve()
        _, total, shares = self._evaluate(best.x)
        slack = self._slack(best.x)
        common = slack.min(axis=0)
        return Shape(
            logs=total + self.surface.centred @ common,
            shares=shares,
            log_constants=best.x[: self._count],
            q=math.exp(best.x[self._count]),
            slack=common,
            freedom=self.derivatives(best.x)[:, : self._count + 1],
            freedom_sd=np.append(np.full(self._count, _LOG_CONSTANT_SD), _LOG_Q_SD),
            cost=2 * best.cost + _PRICE * (self._count + _active(best.x[self._count + 1 :])),
            tight=bool(np.all(slack == common)),
        )


def _fit_product(surface: Surface, terms: Terms) -> Shape:
    """Fit log risk = log c + sum_j w_j log t_j - sum_k s_k log size_k, with w and s >= 0, and w summing to 1.

    This is the shape of a risk that follows one term alone, or 1/sqrt(N T) under the bound 1/N + 1/T.
    """
    count = len(terms.names)
    root = np.sqrt(surface.weights)
    columns = np.column_stack([terms.logs, -surface.x, surface.y])
    centred = root[:, None] * (columns - np.average(columns, axis=0, weights=surface.weights))

    # One heavily weighted row makes the weights sum to 1.
    heavy = 1e3 * np.linalg.norm(centred)
    constraint = heavy * np.concatenate([np.ones(count), np.zeros(surface.x.shape[1]), [1]])
    system = np.vstack([centred, constraint])
    solution, distance = nnls(system[:, :-1], system[:, -1], maxiter=1000)

    weights = solution[:count] / solution[:count].sum()
    return Shape(
        logs=terms.logs @ weights,
        shares=np.tile(weights, (len(root), 1)),
        log_constants=np.zeros(count),
        q=0.0,
        slack=solution[count:],
        freedom=np.zeros((len(root), 0)),
        freedom_sd=np.zeros(0),
        cost=distance**2 + _PRICE * _active(solution),
        tight=count == 1,
    )


def _active(parameters: Array) -> int:
    """How many of some parameters that cannot be negative are off their bound."""
    return int(np.sum(parameters > 1e-3))
