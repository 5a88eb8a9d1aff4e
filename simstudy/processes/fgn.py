"""Fractional Gaussian noise."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.random import Generator
from scipy.special import binom

from simstudy.arrays import Array
from simstudy.errors import require_between
from simstudy.processes.base import Facts, Process
from simstudy.processes.embedding import embedded_paths
from simstudy.processes.laws import NORMAL, Law

_NEAR = 32  # from this lag on the second difference cancels badly, and five terms of its series are exact


@dataclass(frozen=True)
class FGN(Process):
    """cov(Z_0, Z_t) = (|t+1|^2H - 2 |t|^2H + |t-1|^2H) / 2, of size 2 - 2H.

    Args:
        hurst: H, in (0, 1). The memory is long for H > 1/2.
        sd: The standard deviation of Z_t, whose square multiplies the covariance.
    """

    hurst: float = 0.75

    option = "fgn"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("hurst", self.hurst, 0, 1)

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        return embedded_paths(self, count, n, rng)

    @property
    def gaussian(self) -> bool:
        return True

    @property
    def facts(self) -> Facts:
        size = 2 - 2 * self.hurst
        strong: float | None = 0 if self.hurst > 0.5 else None
        independent = self.hurst == 0.5
        if independent:
            size = strong = math.inf
        return Facts(
            mixing_size=size,
            strong_mixing=strong,
            covariance_size=size,
            moments=math.inf,
            joint=1,
            linear=True,
            ar1=independent,
        )

    @property
    def marginal(self) -> Law:
        return NORMAL.moved(0, self.sd)

    def autocovariance(self, lags: Array) -> Array:
        t = np.asarray(lags, float)
        power = 2 * self.hurst
        far = np.maximum(t, _NEAR)
        series = far ** (power - 2) * polyval(1 / far**2, binom(power, [2, 4, 6, 8, 10]))
        near = np.arange(float(_NEAR))
        table = ((near + 1) ** power - 2 * near**power + np.abs(near - 1) ** power) / 2
        return self.sd**2 * np.where(t < _NEAR, table[np.minimum(t, _NEAR - 1).astype(np.intp)], series)
