"""Robinson's ARCH(infinity) process, with every lag."""

import math
from dataclasses import dataclass

from scipy.special import zeta

from simstudy.arrays import Array
from simstudy.errors import require_between
from simstudy.processes.base import Facts
from simstudy.processes.conditional import Heteroscedastic
from simstudy.processes.power_law import exponentials

_BURN_IN = 2048
_DIGITS = 9  # of each coefficient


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
        decays, weights = exponentials(1 + self.delta, horizon, _DIGITS)
        return decays, weights * self.persistence / zeta(1 + self.delta)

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
