"""Robinson's ARCH(infinity) process, with every lag."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import gammaln, zeta

from simstudy.arrays import Array
from simstudy.errors import require_between
from simstudy.processes.base import Facts
from simstudy.processes.conditional import Heteroscedastic

_BURN_IN = 2048
_ACCURACY = 1e-9  # of each coefficient, relative
_VECTOR = 16  # exponentials come in multiples of this, which fill whole vector registers


@lru_cache(maxsize=64)
def exponentials(delta: float, horizon: int) -> tuple[Array, Array]:
    """Decays and weights with sum(weights * decays^(j-1)) = j^-(1+delta) / zeta(1+delta) for j <= horizon.

    This is the trapezoid rule, in log s, for the integral of s^delta exp(-s j) / Gamma(1+delta).
    Its step and its two ends each keep the relative error near `_ACCURACY`.
    """
    power = 1 + delta
    step = 0.41 / math.sqrt(1 + delta / 3)
    highest = 24 + 3 * power
    log_lowest = (math.log(_ACCURACY) + gammaln(1 + power)) / power - math.log(horizon)
    count = _VECTOR * math.ceil((math.log(highest) - log_lowest) / step / _VECTOR)
    rates = highest * np.exp(-step * np.arange(count))
    weights = step * np.exp(power * np.log(rates) - rates - gammaln(power)) / zeta(power)
    return np.exp(-rates), weights


@dataclass(frozen=True)
class ARCHInfinity(Heteroscedastic):
    """Z_t = sigma_t e_t, sigma_t^2 = a_0 + sum a_j Z_(t-j)^2, with a_j proportional to j^-(1+delta).

    A sum of exponentials gives every a_j to 1e-8, at O(log n) a step. No exact start exists: the path
    begins B = 2048 / (1 - persistence) steps early, with earlier squares at their mean, which omits a
    share of order B^-(1+2 delta) of the variance of sigma_t^2.

    Args:
        delta: How fast the coefficients fall, in (0, 10].
        persistence: Their sum, from 0 to 0.999.
        sd: The standard deviation of Z_t, which fixes a_0.
        innovation, df: The law of e_t, as for `IID`.
    """

    delta: float = 0.5
    persistence: float = 0.5

    option = "arch_inf"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("delta", self.delta, 0, 10, "(]")
        require_between("persistence", self.persistence, 0, 0.999, "[]")

    @property
    def _feedback(self) -> float:
        return self.persistence

    @property
    def _burn_in(self) -> int:
        return round(_BURN_IN / (1 - self.persistence))

    def _exponentials(self, horizon: int) -> tuple[Array, Array]:
        decays, weights = exponentials(self.delta, horizon)
        return decays, self.persistence * weights

    @property
    def facts(self) -> Facts:
        """The 2-mixing size is at most 1 + delta, which gives no rate, so it counts as unknown."""
        has_fourth_moment = math.sqrt(self.shocks.kurtosis) * self.persistence < 1
        return Facts(
            covariance_size=math.inf,
            moments=4 if has_fourth_moment else 2,
            linear=False,
            ar1=False,
            at_least=("moments",),
        )
