"""Bollerslev's GARCH(1, 1) process."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from simstudy.arrays import Array
from simstudy.errors import require, require_between
from simstudy.processes.base import Facts
from simstudy.processes.conditional import Heteroscedastic
from simstudy.quadrature import panels

_MOST_PERSISTENT = 0.999  # alpha + beta; the burn-in grows without bound towards 1
_FORGOTTEN = 37  # the start's effect on sigma_t^2 shrinks by exp(-37), to rounding error, in the burn-in
_MOST_MOMENTS = 200.0  # a larger tail index is given as this, a lower bound


@dataclass(frozen=True)
class GARCH(Heteroscedastic):
    """Z_t = sigma_t e_t, sigma_t^2 = omega + alpha Z_(t-1)^2 + beta sigma_(t-1)^2.

    The recursion runs before the path starts until its first value has decayed to rounding error.

    Args:
        alpha: The weight of the last square; positive.
        beta: The weight of the last variance. alpha + beta is at most 0.999.
        sd: The standard deviation of Z_t, so that omega = (1 - alpha - beta) sd^2.
        innovation, df: The law of e_t, as for `IID`.
    """

    alpha: float = 0.1
    beta: float = 0.8

    option = "garch"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("alpha", self.alpha, 0, 1)
        require_between("beta", self.beta, 0, 1, "[)")
        total = self.alpha + self.beta
        problem = f"and alpha sum to {total:g}. The variance is finite below 1, and the limit is {_MOST_PERSISTENT}."
        require(round(total, 12) <= _MOST_PERSISTENT, "beta", problem)

    @property
    def _feedback(self) -> float:
        return self.alpha / (1 - self.beta)

    @property
    def _burn_in(self) -> int:
        return math.ceil(_FORGOTTEN / -math.log(self.alpha + self.beta))

    def _exponentials(self, horizon: int) -> tuple[Array, Array]:
        return np.array([self.beta], float), np.array([self.alpha], float)

    @cached_property
    def _tail_index(self) -> float:
        """Kesten's index: the k > 2 at which E (alpha e^2 + beta)^(k/2) = 1. Every lower moment is finite."""
        from scipy.optimize import brentq

        law = self.shocks.law
        shocks, weights = panels(np.union1d(np.sinh(np.linspace(-60, 60, 2401)), list(law.kinks or ())), 8)
        masses = weights * law.pdf(shocks)
        log_masses = np.log(masses[masses > 0])
        log_factors = np.log(self.alpha * shocks[masses > 0] ** 2 + self.beta)

        def log_moment(order: float) -> float:
            return float(logsumexp(log_masses + order / 2 * log_factors))

        highest = min(self.shocks.moments, _MOST_MOMENTS)
        if log_moment(highest) < 0:
            return highest
        return float(brentq(log_moment, 2, highest))

    @property
    def facts(self) -> Facts:
        """GARCH mixes at a geometric rate (Carrasco and Chen, 2002), and sigma_t^2 >= omega bounds its densities."""
        return Facts(
            mixing_size=math.inf,
            strong_mixing=math.inf,
            covariance_size=math.inf,
            moments=self._tail_index,
            joint=1,
            linear=False,
            ar1=False,
            at_least=("moments",) if self._tail_index == _MOST_MOMENTS else (),
        )
