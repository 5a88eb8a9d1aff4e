"""The MA(infinity) process, with no truncation."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.polynomial import chebyshev
from numpy.random import Generator
from scipy import fft
from scipy.special import zeta

from simstudy.arrays import Array
from simstudy.errors import require_between
from simstudy.processes import embedding
from simstudy.processes.base import Driven, Facts
from simstudy.processes.innovations import weighted_sum
from simstudy.processes.laws import NORMAL, Law
from simstudy.processes.normals import normals
from simstudy.quadrature import log_panels

_NEAR = 1024  # innovations drawn before the path starts: this many, or n if that is more
_TERMS = 256  # terms of a covariance that are summed before the rest is integrated
_NODES = 12  # Chebyshev nodes that carry the remote past across the path


def _tail(theta: float, start: Array, gap: Array) -> Array:
    """The sum of j^-theta (j + gap)^-theta over j = start, start + 1, ..., for a large start."""
    edge = start - 0.5  # the midpoint rule, with its first correction
    ratio = gap / edge
    end = 1e6 * (1 + ratio.max())
    nodes, weights = log_panels(1.0, end)
    integral = (nodes + ratio[..., None]) ** -theta @ (weights * nodes**-theta)
    integral += (end + ratio / 2) ** (1 - 2 * theta) / (2 * theta - 1)
    slope = -theta * (edge * (edge + gap)) ** -theta * (1 / edge + 1 / (edge + gap))
    return edge ** (1 - 2 * theta) * integral + slope / 24


@lru_cache(maxsize=32)
def _convolution(theta: float, n: int) -> tuple[int, int, Array, Array]:
    """The lead-in, the FFT length, the filter's transform, and a square root of the remote past's law."""
    lead = max(n, _NEAR)
    length = fft.next_fast_len(lead + 2 * n, real=True)
    transform = fft.rfft(np.arange(1.0, lead + n + 1) ** -theta, length)
    nodes = chebyshev.chebpts1(_NODES)
    times = lead + 2 + (nodes + 1) / 2 * (n - 1)
    values, vectors = np.linalg.eigh(_tail(theta, np.minimum.outer(times, times), abs(times[:, None] - times)))
    root = (vectors * np.sqrt(np.where(values > 1e-12 * values[-1], values, 0))) @ vectors.T
    return lead, length, transform, chebyshev.chebfit(nodes, root, _NODES - 1)


@dataclass(frozen=True)
class MAInfinity(Driven):
    """Z_t = sum a_j e_(t-j) over all j >= 0, with a_j proportional to (j+1)^-theta and theta > 1/2.

    Gaussian paths are exact. Otherwise the innovations of the path and of the L = max(n, 1024) steps
    before it are convolved, and the remoter past is added as a Gaussian series with its exact
    covariance. That leaves out a share of the k-th cumulant below L^(1 - k theta), for k >= 3.
    """

    theta: float = 1.5

    option = "ma_inf"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("theta", self.theta, 0.5, 10, "(]")

    @cached_property
    def _norm(self) -> float:
        return float(zeta(2 * self.theta))

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        if self.gaussian:
            return embedding.embedded_paths(self, count, n, rng)
        lead, length, transform, root = _convolution(self.theta, n)
        spectrum = fft.rfft(self.shocks.draw(rng, count, lead + n), length)
        spectrum *= transform
        out = fft.irfft(spectrum, length, overwrite_x=True)[:, lead : lead + n].copy()
        remote, times = root @ normals(rng, _NODES, count), np.linspace(-1, 1, n)
        for start in range(0, n, 2**13):
            out[:, start : start + 2**13] += chebyshev.chebval(times[start : start + 2**13], remote)
        out *= self.sd / np.sqrt(self._norm)
        return out

    @property
    def gaussian(self) -> bool:
        return self.innovation == "normal"

    @property
    def facts(self) -> Facts:
        size, moments = min(2 * self.theta - 1, self.theta), self.shocks.moments
        strong = 0 if self.theta <= 1 else self.theta - 1 if self.gaussian else None
        mixing = size if self.gaussian else (2 * self.theta - 1) / (2 + 2 / moments)
        at_least = ("strong_mixing",) * (self.theta > 1) + ("mixing_size",) * (not self.gaussian)
        return Facts(mixing, strong, size, moments, 1, linear=True, ar1=False, at_least=at_least)

    @cached_property
    def marginal(self) -> Law:
        if self.gaussian:
            return NORMAL.moved(0, self.sd)
        starts = np.unique(np.geomspace(1, 1e6, 400).astype(int))  # far coefficients act in groups
        remaining = zeta(2 * self.theta, starts) / self._norm
        weights = np.sqrt(-np.diff(remaining) / np.diff(starts))
        return weighted_sum(self.shocks, weights, np.diff(starts), remaining[-1]).moved(0, self.sd)

    def autocovariance(self, lags: Array) -> Array:
        from scipy.interpolate import CubicSpline

        def summed(gaps: Array) -> Array:
            j = np.arange(1.0, _TERMS + 1)
            near = (j + gaps[:, None]) ** -self.theta @ j**-self.theta
            return (near + _tail(self.theta, np.array(_TERMS + 1.0), gaps)) * self.sd**2 / self._norm

        t = np.asarray(lags, float)
        out = summed(np.arange(_TERMS + 0.0))[np.minimum(t, _TERMS - 1).astype(np.intp)]
        if (far := t >= _TERMS).any():  # smooth in log t, so a spline is exact to rounding
            logs = np.arange(np.log(_TERMS), np.log(t.max()) + 0.1, 0.02)
            out[far] = np.exp(CubicSpline(logs, np.log(summed(np.exp(logs))))(np.log(t[far])))
        return out
