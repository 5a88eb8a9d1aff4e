"""ARMA processes, and through them AR(1) and independent values."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.errors import require, require_between
from simstudy.processes.base import Driven, Facts, white
from simstudy.processes.laws import NORMAL, Law, weighted_sum
from simstudy.processes.loops import arma_filter, normals

_LONGEST = 2**22  # lags followed before the effect of a shock counts as Gaussian


@dataclass(frozen=True, kw_only=True)
class _Recursion(Driven):
    """Z_t = sum ar_k Z_(t-k) + e_t + sum ma_k e_(t-k), scaled to standard deviation `sd`.

    The state starts from a normal law with its stationary covariance. Under other innovations the
    recursion then runs until that start has decayed to rounding error.
    """

    @property
    def coefficients(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        return (), ()

    @property
    def rho1(self) -> float | None:
        """The coefficient, if this is an AR(1) process."""
        ar, ma = self.coefficients
        return None if any(ma) or any(ar[1:]) else float(sum(ar))

    @cached_property
    def _form(self) -> tuple[Array, Array, Array]:
        """The state-space form's two coefficient vectors, and its stationary covariance."""
        ar, ma = self.coefficients
        order = max(len(ar), len(ma) + 1)
        first = np.pad(np.array(ar, float), (0, order - len(ar)))
        loading = np.pad(np.array([1.0, *ma]), (0, order - len(ma) - 1))
        step = np.eye(order, k=1)
        step[:, 0] = first
        covariance = np.linalg.solve(np.eye(order**2) - np.kron(step, step), np.outer(loading, loading).ravel())
        variance = covariance[0] / self.sd**2
        return first, loading / math.sqrt(variance), covariance.reshape(order, order) / variance

    @cached_property
    def _radius(self) -> float:
        return float(np.abs(np.roots([1, *(-a for a in self.coefficients[0])])).max(initial=0))

    @cached_property
    def _horizon(self) -> int:
        """The lag by which a shock has decayed to rounding error."""
        decay = 45 / -math.log(self._radius) if self._radius else 0
        return min(len(self._form[0]) + int(decay), _LONGEST)

    def _response(self, shocks: Array, state: Array) -> Array:
        out = np.array(shocks, ndmin=2)
        arma_filter(out, np.array(state, ndmin=2), *self._form[:2])
        return out[0]

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        if self.gaussian and self.rho1 is not None:
            return normals(rng, count, n, self.rho1, self.sd)
        ar, ma, covariance = self._form
        values, vectors = np.linalg.eigh(covariance)
        states = normals(rng, count, len(ar)) @ (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        if not self.gaussian:
            arma_filter(self.shocks.draw(rng, count, self._horizon), states, ar, ma)
        out = self.shocks.draw(rng, count, n)
        arma_filter(out, states, ar, ma)
        return out

    @property
    def gaussian(self) -> bool:
        return self.innovation == "normal"

    @property
    def memory(self) -> int:
        return 8 if self.gaussian else 16

    @property
    def facts(self) -> Facts:
        return Facts(math.inf, math.inf, math.inf, self.shocks.moments, 1, linear=True, ar1=self.rho1 is not None)

    @cached_property
    def marginal(self) -> Law:
        if self.gaussian or self.rho1 == 0:
            return (NORMAL if self.gaussian else self.shocks.law).moved(0, self.sd)
        impulse = np.eye(1, self._horizon)
        weights = self._response(impulse, 0 * self._form[0])[:2000] / self.sd
        law = weighted_sum(self.shocks, weights, np.ones(len(weights)), max(1 - float(weights @ weights), 0))
        rough = self._radius == 0 and self.shocks.law.kinks  # a finite sum keeps some of the kinks
        return replace(law, kinks=None if rough else {}).moved(0, self.sd)

    def autocovariance(self, lags: Array) -> Array:
        if self.rho1 is not None:
            return self.sd**2 * self.rho1 ** np.asarray(lags, float) if self.rho1 else white(lags, self.sd)
        covariance = self._form[2]
        table = np.concatenate([covariance[0, :1], self._response(np.zeros(self._horizon), covariance[0]), [0]])
        return table[np.minimum(lags, len(table) - 1).astype(np.intp)]


@dataclass(frozen=True)
class IID(_Recursion):
    """Independent values."""


@dataclass(frozen=True)
class AR1(_Recursion):
    """Z_t = rho Z_(t-1) + e_t, with |rho| < 1."""

    rho: float

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("rho", self.rho, -1, 1)

    @property
    def coefficients(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        return (self.rho,), ()


@dataclass(frozen=True)
class ARMA(_Recursion):
    """Z_t = sum ar_k Z_(t-k) + e_t + sum ma_k e_(t-k)."""

    ar: tuple[float, ...] = ()
    ma: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for key, values in (("ar", self.ar), ("ma", self.ma)):
            fine = np.ndim(values) == 1 and len(values) <= 40 and np.isfinite(values).all()
            require(fine, key, "must be a list of at most 40 finite numbers.")
        require(self._radius < 1 - 1e-9, "ar", f"= {list(self.ar)} does not give a stationary process.")

    @property
    def coefficients(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        return tuple(self.ar), tuple(self.ma)


def gaussian_rho(process: object) -> float | None:
    """The coefficient of a Gaussian AR(1) or iid process, and None for any other."""
    return process.rho1 if isinstance(process, _Recursion) and process.gaussian else None
