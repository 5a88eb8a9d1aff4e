"""ARMA processes, and through them AR(1) and independent values."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.compiled import fused
from simstudy.errors import require, require_between
from simstudy.processes.base import Driven, Facts, white
from simstudy.processes.innovations import weighted_sum
from simstudy.processes.laws import NORMAL, Law
from simstudy.processes.normals import normals

_FORGOTTEN = 45  # a shock that has decayed by exp(-45) is far below rounding error
_LONGEST = 2**22  # lags followed before the effect of a shock counts as Gaussian
_EXACT_LAGS = 2000  # the same, for the marginal density
_MOST_COEFFICIENTS = 40  # the stationary covariance takes a linear system of this size squared


class StateSpace(NamedTuple):
    """Harvey's form: state_k becomes ar_k state_0 + state_(k+1) + loading_k e_t, and Z_t is state_0."""

    ar: Array
    loading: Array
    covariance: Array  # of the state, when it is stationary


@fused
def _filter(series: Array, states: Array, ar: Array, loading: Array) -> None:
    """Turn each row of innovations into an ARMA path, in place, continuing from its row of `states`."""
    last = len(ar) - 1
    for row in range(len(series)):
        state = states[row]
        for t in range(series.shape[1]):
            shock = series[row, t]
            previous = state[0]
            for k in range(last):
                state[k] = ar[k] * previous + state[k + 1] + loading[k] * shock
            state[last] = ar[last] * previous + loading[last] * shock
            series[row, t] = state[0]


@dataclass(frozen=True, kw_only=True)
class Recursion(Driven):
    """Z_t = sum ar_k Z_(t-k) + e_t + sum ma_k e_(t-k), scaled to standard deviation `sd`.

    The state starts from a normal law with its stationary covariance. Under other innovations the
    recursion then runs until that start has decayed to rounding error.
    """

    @property
    def coefficients(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The ar_k and the ma_k."""
        return (), ()

    @property
    def rho1(self) -> float | None:
        """The coefficient, if this is an AR(1) process."""
        ar, ma = self.coefficients
        if any(ma) or any(ar[1:]):
            return None
        return float(sum(ar))

    @cached_property
    def state_space(self) -> StateSpace:
        """The covariance C solves Lyapunov's equation, C = S C S' + loading loading', for the step matrix S."""
        ar, ma = self.coefficients
        order = max(len(ar), len(ma) + 1)
        first = np.pad(np.array(ar, float), (0, order - len(ar)))
        loading = np.pad(np.array([1.0, *ma]), (0, order - len(ma) - 1))
        step = np.eye(order, k=1)
        step[:, 0] = first
        covariance = np.linalg.solve(np.eye(order**2) - np.kron(step, step), np.outer(loading, loading).ravel())
        excess = covariance[0] / self.sd**2
        return StateSpace(first, loading / math.sqrt(excess), covariance.reshape(order, order) / excess)

    @cached_property
    def _radius(self) -> float:
        """The factor by which the effect of a shock shrinks at each step, in the end."""
        ar, _ = self.coefficients
        return float(np.abs(np.roots([1, *np.negative(ar)])).max(initial=0))

    @cached_property
    def _horizon(self) -> int:
        """The lag by which a shock has decayed to rounding error."""
        lags = len(self.state_space.ar)
        if self._radius:
            lags += int(_FORGOTTEN / -math.log(self._radius))
        return min(lags, _LONGEST)

    @cached_property
    def _state_root(self) -> tuple[Array, Array]:
        """The two factors of the symmetric square root of the state's covariance."""
        values, vectors = np.linalg.eigh(self.state_space.covariance)
        return vectors * np.sqrt(np.maximum(values, 0)), vectors.T

    def _response(self, shocks: Array, state: Array) -> Array:
        """The path that follows from one state under the given shocks."""
        path = np.array(shocks, ndmin=2)
        _filter(path, np.array(state, ndmin=2), self.state_space.ar, self.state_space.loading)
        return path[0]

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        if self.gaussian and self.rho1 is not None:
            return normals(rng, count, n, self.rho1, self.sd)
        ar, loading, _ = self.state_space
        scaled, rotation = self._state_root
        states = normals(rng, count, len(ar)) @ scaled @ rotation
        if not self.gaussian:
            _filter(self.shocks.draw(rng, count, self._horizon), states, ar, loading)
        paths = self.shocks.draw(rng, count, n)
        _filter(paths, states, ar, loading)
        return paths

    @property
    def gaussian(self) -> bool:
        return self.innovation == "normal"

    @property
    def facts(self) -> Facts:
        return Facts(
            mixing_size=math.inf,
            strong_mixing=math.inf,
            covariance_size=math.inf,
            moments=self.shocks.moments,
            joint=1,
            linear=True,
            ar1=self.rho1 is not None,
        )

    @cached_property
    def marginal(self) -> Law:
        if self.gaussian:
            return NORMAL.moved(0, self.sd)
        if self.rho1 == 0:
            return self.shocks.law.moved(0, self.sd)
        impulse = np.eye(1, min(self._horizon, _EXACT_LAGS))
        weights = self._response(impulse, np.zeros(len(self.state_space.ar))) / self.sd
        rest = max(1 - float(weights @ weights), 0)
        law = weighted_sum(self.shocks, weights, np.ones(len(weights)), rest)
        if self._radius == 0 and self.shocks.law.kinks:  # a finite sum keeps some of the kinks
            law = replace(law, kinks=None)
        return law.moved(0, self.sd)

    def autocovariance(self, lags: Array) -> Array:
        if self.rho1 == 0:
            return white(lags, self.sd)
        if self.rho1 is not None:
            return self.sd**2 * self.rho1 ** np.asarray(lags, float)
        with_state = self.state_space.covariance[0]  # Z_0's covariance with the state follows the recursion
        table = np.concatenate([with_state[:1], self._response(np.zeros(self._horizon), with_state), [0]])
        return table[np.minimum(lags, len(table) - 1).astype(np.intp)]


@dataclass(frozen=True)
class IID(Recursion):
    """Independent values.

    Args:
        sd: Their standard deviation.
        innovation, df: Their law: "normal", "uniform", "exponential", or "t" with `df` degrees of freedom.
    """

    option = "iid"


@dataclass(frozen=True)
class AR1(Recursion):
    """Z_t = rho Z_(t-1) + e_t.

    Args:
        rho: The lag-one autocorrelation, in (-1, 1).
        sd: The standard deviation of Z_t.
        innovation, df: The law of e_t, as for `IID`.
    """

    rho: float = 0.6

    option = "ar1"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("rho", self.rho, -1, 1)

    @property
    def coefficients(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        return (self.rho,), ()


@dataclass(frozen=True)
class ARMA(Recursion):
    """Z_t = sum ar_k Z_(t-k) + e_t + sum ma_k e_(t-k).

    Args:
        ar: The coefficients of the lags 1, 2, ... of Z. They must give a stationary process.
        ma: The coefficients of the lags 1, 2, ... of e.
        sd: The standard deviation of Z_t.
        innovation, df: The law of e_t, as for `IID`.
    """

    ar: tuple[float, ...] = ()
    ma: tuple[float, ...] = ()

    option = "arma"

    def __post_init__(self) -> None:
        super().__post_init__()
        for key in ("ar", "ma"):
            values = getattr(self, key)
            listed = np.ndim(values) == 1 and len(values) <= _MOST_COEFFICIENTS
            require(listed, key, f"must be a list of at most {_MOST_COEFFICIENTS} finite numbers.")
            for value in values:
                require_between(key, value, -1e100, 1e100)
            object.__setattr__(self, key, tuple(map(float, values)))
        require(self._radius < 1 - 1e-9, "ar", f"= {list(self.ar)} does not give a stationary process.")

    @property
    def coefficients(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        return tuple(self.ar), tuple(self.ma)


def gaussian_rho(process: object) -> float | None:
    """The coefficient of a Gaussian AR(1) or iid process, and None for any other."""
    if isinstance(process, Recursion) and process.gaussian:
        return process.rho1
    return None
