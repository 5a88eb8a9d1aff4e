"""The MA(infinity) process, with no truncation."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts1
from numpy.random import Generator
from scipy.special import zeta

from simstudy.arrays import Array
from simstudy.compiled import vectorised
from simstudy.errors import require_between
from simstudy.processes.base import Driven, Facts
from simstudy.processes.embedding import embedded_paths
from simstudy.processes.innovations import weighted_sum
from simstudy.processes.laws import NORMAL, Law
from simstudy.processes.normals import normals
from simstudy.processes.power_law import exponentials
from simstudy.quadrature import log_panels

_LEAD = 1024  # innovations drawn before the path starts: this many, or n if that is more
_DIGITS = 12  # of each coefficient
_TERMS = 256  # terms of a covariance that are summed before the rest is integrated
_NODES = 12  # Chebyshev nodes that carry the remote past across the path
_STEPS = 4  # of the filter that are taken in one pass over its exponentials


def _tail(theta: float, start: Array, gap: Array) -> Array:
    """The sum of j^-theta (j + gap)^-theta over j = start, start + 1, ..., for a large start.

    It is the integral from start - 1/2, with the first Euler-Maclaurin correction of the midpoint rule.
    """
    edge = start - 0.5
    ratio = gap / edge
    end = 1e6 * (1 + ratio.max())
    nodes, weights = log_panels(1.0, end)
    integral = (nodes + ratio[..., None]) ** -theta @ (weights * nodes**-theta)
    integral += (end + ratio / 2) ** (1 - 2 * theta) / (2 * theta - 1)
    slope = -theta * (edge * (edge + gap)) ** -theta * (1 / edge + 1 / (edge + gap))
    return edge ** (1 - 2 * theta) * integral + slope / 24


@lru_cache(maxsize=32)
def _remote_past(theta: float, n: int, lead: int) -> Array:
    """The matrix from independent normals to the effect of the innovations before the lead-in.

    That effect is smooth in time, so it is a polynomial in a time that runs from -1 to 1 over the path.
    """
    nodes = chebpts1(_NODES)
    lags = lead + 2 + (nodes + 1) / 2 * (n - 1)
    covariance = _tail(theta, np.minimum.outer(lags, lags), np.abs(lags[:, None] - lags))
    values, vectors = np.linalg.eigh(covariance)
    root = (vectors * np.sqrt(np.where(values > 1e-12 * values[-1], values, 0))) @ vectors.T
    return np.linalg.solve(np.vander(nodes, increasing=True), root)


@vectorised
def _filter(shocks: Array, decays: Array, weights: Array) -> None:
    """Replace each row by its moving sum, whose coefficient at lag j is sum(weights * decays^j)."""
    for row in shocks:
        memory = np.zeros(len(decays))
        singles = len(row) % _STEPS
        for t in range(singles):
            total = 0.0
            for k in range(len(decays)):
                memory[k] = decays[k] * memory[k] + row[t]
                total += weights[k] * memory[k]
            row[t] = total
        for t in range(singles, len(row), _STEPS):
            e0, e1, e2, e3 = row[t], row[t + 1], row[t + 2], row[t + 3]
            z0 = z1 = z2 = z3 = 0.0
            for k in range(len(decays)):
                m0 = decays[k] * memory[k] + e0
                m1 = decays[k] * m0 + e1
                m2 = decays[k] * m1 + e2
                m3 = decays[k] * m2 + e3
                z0 += weights[k] * m0
                z1 += weights[k] * m1
                z2 += weights[k] * m2
                z3 += weights[k] * m3
                memory[k] = m3
            row[t], row[t + 1], row[t + 2], row[t + 3] = z0, z1, z2, z3


@vectorised
def _add_remote(near: Array, polynomials: Array, scale: float, out: Array) -> None:
    """out = scale (the end of `near` + each row's polynomial in a time that runs from -1 to 1)."""
    n = out.shape[1]
    step = 2 / max(n - 1, 1)
    for row in range(len(out)):
        path = near[row, -n:]
        for t in range(n):
            remote = 0.0
            for k in range(_NODES - 1, -1, -1):
                remote = remote * (t * step - 1) + polynomials[k, row]
            out[row, t] = scale * (path[t] + remote)


@dataclass(frozen=True)
class MAInfinity(Driven):
    """Z_t = sum a_j e_(t-j) over all j >= 0, with a_j proportional to (j+1)^-theta.

    Gaussian paths are exact. Otherwise the innovations of the path and of the L = max(n, 1024) steps
    before it are filtered, and the remoter past is added as a Gaussian series with its exact
    covariance. That leaves out a share of the k-th cumulant below L^(1 - k theta), for k >= 3.

    Args:
        theta: Above 1/2, and at most 10. The memory is long up to 1.
        sd: The standard deviation of Z_t.
        innovation, df: The law of e_t, as for `IID`.
    """

    theta: float = 1.5

    option = "ma_inf"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("theta", self.theta, 0.5, 10, "(]")

    @cached_property
    def _norm(self) -> float:
        """The sum of all (j+1)^(-2 theta)."""
        return float(zeta(2 * self.theta))

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        if self.gaussian:
            return embedded_paths(self, count, n, rng)
        lead = max(n, _LEAD)
        near = self.shocks.draw(rng, count, lead + n)
        _filter(near, *exponentials(self.theta, lead + n, _DIGITS))
        remote = _remote_past(self.theta, n, lead) @ normals(rng, _NODES, count)
        paths = np.empty((count, n))
        _add_remote(near, remote, self.sd / math.sqrt(self._norm), paths)
        return paths

    @property
    def gaussian(self) -> bool:
        return self.innovation == "normal"

    @property
    def facts(self) -> Facts:
        """The 2-mixing size is exact for normal innovations. Others have only Johannes and Subba Rao's bound (A.47)."""
        size = min(2 * self.theta - 1, self.theta)
        mixing = size
        strong: float | None = 0
        at_least: tuple[str, ...] = ()
        if not self.gaussian:
            mixing = (2 * self.theta - 1) / (2 + 2 / self.shocks.moments)
            strong = None if self.theta > 1 else 0
            at_least = ("mixing_size",)
        elif self.theta > 1:
            strong = self.theta - 1
            at_least = ("strong_mixing",)
        return Facts(
            mixing_size=mixing,
            strong_mixing=strong,
            covariance_size=size,
            moments=self.shocks.moments,
            joint=1,
            linear=True,
            ar1=False,
            at_least=at_least,
        )

    @cached_property
    def marginal(self) -> Law:
        if self.gaussian:
            return NORMAL.moved(0, self.sd)
        starts = np.unique(np.geomspace(1, 1e6, 400).astype(int))  # far coefficients act in groups
        remaining = zeta(2 * self.theta, starts) / self._norm
        weights = np.sqrt(-np.diff(remaining) / np.diff(starts))
        return weighted_sum(self.shocks, weights, np.diff(starts), remaining[-1]).moved(0, self.sd)

    def _summed(self, lags: Array) -> Array:
        """The autocovariance, as the first terms of its series and the integral of the rest."""
        j = np.arange(1.0, _TERMS + 1)
        near = (j + lags[:, None]) ** -self.theta @ j**-self.theta
        return (near + _tail(self.theta, np.array(_TERMS + 1.0), lags)) * self.sd**2 / self._norm

    def autocovariance(self, lags: Array) -> Array:
        from scipy.interpolate import CubicSpline

        t = np.asarray(lags, float)
        covariance = self._summed(np.arange(float(_TERMS)))[np.minimum(t, _TERMS - 1).astype(np.intp)]
        far = t >= _TERMS
        if far.any():  # smooth in log t, so a spline is exact to rounding
            logs = np.arange(np.log(_TERMS), np.log(t.max()) + 0.1, 0.02)
            spline = CubicSpline(logs, np.log(self._summed(np.exp(logs))))
            covariance[far] = np.exp(spline(np.log(t[far])))
        return covariance
