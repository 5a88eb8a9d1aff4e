"""The ARCH(infinity) process, with every lag."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.random import SFC64, Generator
from scipy.special import gammaln, zeta

from simstudy.arrays import Array
from simstudy.errors import require_between
from simstudy.processes.base import Driven, Facts, white
from simstudy.processes.laws import Law, tabulated
from simstudy.processes.loops import arch_filter

_BURN_IN = 2048
_ACCURACY = 1e-9  # of each coefficient, relative
_REFERENCE = (16, 2**19)  # paths and length of the independent run behind the marginal density


@lru_cache(maxsize=64)
def exponentials(delta: float, horizon: int) -> tuple[Array, Array]:
    """Decays and weights with sum(weights * decays^(j-1)) = j^-(1+delta) / zeta(1+delta) for j <= horizon.

    This is the trapezoid rule, in log s, for the integral of s^delta exp(-s j) / Gamma(1+delta).
    """
    power = 1 + delta
    step = 0.41 / math.sqrt(1 + delta / 3)
    lowest = (math.log(_ACCURACY) + gammaln(1 + power)) / power - math.log(horizon)
    count = 16 * math.ceil((math.log(24 + 3 * power) - lowest) / step / 16)  # whole vector registers
    rates = (24 + 3 * power) * np.exp(-step * np.arange(count))
    return np.exp(-rates), step * np.exp(power * np.log(rates) - rates - gammaln(power)) / zeta(power)


@dataclass(frozen=True)
class ARCHInfinity(Driven):
    """Z_t = sigma_t e_t, sigma_t^2 = a_0 + sum a_j Z_(t-j)^2, with a_j proportional to j^-(1+delta).

    The a_j sum to `persistence`. A sum of exponentials gives every one of them to 1e-8, at O(log n) a
    step. No exact start exists: the path begins B = 2048 / (1 - persistence) steps early, with earlier
    squares at their mean, which omits a share of order B^-(1+2 delta) of the variance of sigma_t^2.
    """

    delta: float
    persistence: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("delta", self.delta, 0, 10, "(]")
        require_between("persistence", self.persistence, 0, 0.999, "[]")

    def _filtered(self, count: int, n: int, rng: Generator, volatility: bool) -> Array:
        burn_in = round(_BURN_IN / (1 - self.persistence))
        decays, weights = exponentials(self.delta, n + burn_in)
        out, block = np.empty((count, n)), max(1, 2**20 // (n + burn_in))
        for start in range(0, count, block):
            series = self.shocks.draw(rng, min(block, count - start), n + burn_in)
            arch_filter(series, decays, self.persistence * weights, volatility)
            np.multiply(series[:, burn_in:], self.sd, out=out[start : start + block])
        return out

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        return self._filtered(count, n, rng, volatility=False)

    @property
    def facts(self) -> Facts:
        """The 2-mixing size is at most 1 + delta, which gives no rate, so it counts as unknown."""
        fourth = math.sqrt(self.shocks.kurtosis) * self.persistence < 1
        return Facts(
            covariance_size=math.inf, moments=4 if fourth else 2, linear=False, ar1=False, at_least=("moments",)
        )

    @cached_property
    def marginal(self) -> Law:
        """The mean of f_e(z / sigma_t) / sigma_t over an independent run, with its standard error."""
        rng, (count, length) = Generator(SFC64(0)), _REFERENCE
        lowest, bins = math.log(self.sd * math.sqrt(1 - self.persistence)) - 1e-6, 2000
        counts, sums = np.zeros((2, count, bins))
        for i in range(count):
            sigma = self._filtered(1, length, rng, volatility=True)[0]
            index = np.minimum((np.log(sigma) - lowest) * 250, bins - 1).astype(np.intp)
            counts[i], sums[i] = np.bincount(index, minlength=bins), np.bincount(index, sigma, bins)
        seen = counts.any(axis=0)
        sigmas = (sums.sum(axis=0)[seen] / counts.sum(axis=0)[seen])[:, None]
        grid = math.exp(lowest) * np.sinh(np.linspace(-7, 7, 4001))
        densities = counts[:, seen] / length @ (self.shocks.law.pdf(grid / sigmas) / sigmas)
        error = densities.std(axis=0, ddof=1).max() / math.sqrt(count)
        if rough := bool(self.shocks.law.kinks):  # binning sigma turns a jump of f_e into steps
            error += (counts[:, seen].mean(axis=0) / length / sigmas[:, 0]).max() / 2
        return replace(tabulated(grid, densities.mean(axis=0), float(error)), kinks=None if rough else {})

    def autocovariance(self, lags: Array) -> Array:
        return white(lags, self.sd)
