"""What ARCH(infinity) and GARCH share: a variance that is a weighted sum of past squares."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import SFC64, Generator

from simstudy.arrays import Array
from simstudy.compiled import vectorised
from simstudy.processes.base import Driven, white
from simstudy.processes.laws import Law, tabulated

_BLOCK = 2**20  # values filtered at once
_REFERENCE_PATHS = 16  # of the independent run behind the marginal density; their scatter gives its error
_REFERENCE_LENGTH = 2**19
_BINS = 2000  # of that run's volatilities
_BINS_PER_UNIT = 250  # in log sigma; a bin this narrow changes a smooth density by under 1e-5


@vectorised
def arch_filter(series: Array, decays: Array, weights: Array, volatility: bool) -> None:
    """Turn each row of innovations into an ARCH path of variance 1, or into its volatility, in place.

    The coefficient of lag j is sum(weights * decays^(j-1)). Squares before the start count at their mean.
    """
    for row in series:
        memory = np.zeros(len(decays))
        excess = 0.0  # of the last square over its mean
        for t in range(len(row)):
            variance = 1.0
            for k in range(len(decays)):
                memory[k] = decays[k] * memory[k] + weights[k] * excess
                variance += memory[k]
            shock = row[t]
            excess = variance * shock * shock - 1
            row[t] = math.sqrt(variance) * (1.0 if volatility else shock)


@dataclass(frozen=True, kw_only=True)
class Heteroscedastic(Driven):
    """Z_t = sigma_t e_t, sigma_t^2 = a_0 + sum a_j Z_(t-j)^2, where a_j is a sum of exponentials in j."""

    @property
    @abstractmethod
    def _feedback(self) -> float:
        """The sum of the a_j over j >= 1."""

    @property
    @abstractmethod
    def _burn_in(self) -> int:
        """The steps that are taken before the path starts."""

    @abstractmethod
    def _exponentials(self, horizon: int) -> tuple[Array, Array]:
        """Decays and weights with a_j = sum(weights * decays^(j-1)) for j <= horizon."""

    def _filtered(self, count: int, n: int, rng: Generator, volatility: bool) -> Array:
        length = self._burn_in + n
        decays, weights = self._exponentials(length)
        rows = max(1, _BLOCK // length)
        paths = np.empty((count, n))
        for start in range(0, count, rows):
            series = self.shocks.draw(rng, min(rows, count - start), length)
            arch_filter(series, decays, weights, volatility)
            np.multiply(series[:, self._burn_in :], self.sd, out=paths[start : start + rows])
        return paths

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        return self._filtered(count, n, rng, volatility=False)

    def _volatilities(self, log_lowest: float) -> tuple[Array, Array]:
        """The mean sigma of each bin that the reference run reaches, and each path's share of time in it."""
        rng = Generator(SFC64(0))
        counts = np.zeros((_REFERENCE_PATHS, _BINS))
        sums = np.zeros(_BINS)
        for row in counts:
            sigma = self._filtered(1, _REFERENCE_LENGTH, rng, volatility=True)[0]
            bins = np.minimum((np.log(sigma) - log_lowest) * _BINS_PER_UNIT, _BINS - 1).astype(np.intp)
            row += np.bincount(bins, minlength=_BINS)
            sums += np.bincount(bins, sigma, _BINS)
        seen = counts.any(axis=0)
        return sums[seen] / counts.sum(axis=0)[seen], counts[:, seen] / _REFERENCE_LENGTH

    @cached_property
    def marginal(self) -> Law:
        """The mean of f_e(z / sigma_t) / sigma_t over an independent run, with its standard error."""
        log_lowest = math.log(self.sd * math.sqrt(1 - self._feedback)) - 1e-6  # sigma_t^2 is at least a_0
        sigmas, shares = self._volatilities(log_lowest)
        grid = math.exp(log_lowest) * np.sinh(np.linspace(-7, 7, 4001))
        densities = shares @ (self.shocks.law.pdf(grid / sigmas[:, None]) / sigmas[:, None])
        error = float(densities.std(axis=0, ddof=1).max()) / math.sqrt(_REFERENCE_PATHS)
        if not self.shocks.law.kinks:
            return tabulated(grid, densities.mean(axis=0), error)
        step = float((shares.mean(axis=0) / sigmas).max()) / 2  # binning sigma turns a jump of f_e into steps
        return replace(tabulated(grid, densities.mean(axis=0), error + step), kinks=None)

    def autocovariance(self, lags: Array) -> Array:
        return white(lags, self.sd)
