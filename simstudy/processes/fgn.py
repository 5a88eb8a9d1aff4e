"""Fractional Gaussian noise."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.random import Generator
from scipy.special import binom

from simstudy.arrays import Array
from simstudy.errors import require_between
from simstudy.processes import embedding
from simstudy.processes.base import Facts, Process
from simstudy.processes.laws import NORMAL, Law


@dataclass(frozen=True)
class FGN(Process):
    """cov(Z_0, Z_t) = (|t+1|^2H - 2 |t|^2H + |t-1|^2H) / 2, of size 2 - 2H. Long memory for H > 1/2."""

    hurst: float = 0.75

    option = "fgn"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("hurst", self.hurst, 0, 1)

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        return embedding.embedded_paths(self, count, n, rng)

    @property
    def gaussian(self) -> bool:
        return True

    @property
    def facts(self) -> Facts:
        independent = self.hurst == 0.5
        size = math.inf if independent else 2 - 2 * self.hurst
        strong = math.inf if independent else 0 if self.hurst > 0.5 else None
        return Facts(size, strong, size, math.inf, 1, linear=True, ar1=independent)

    @property
    def marginal(self) -> Law:
        return NORMAL.moved(0, self.sd)

    def autocovariance(self, lags: Array) -> Array:
        t, power = np.asarray(lags, float), 2 * self.hurst
        far = np.maximum(t, 32)  # the second difference cancels badly there; its series does not
        out = far ** (power - 2) * polyval(1 / far**2, binom(power, [2, 4, 6, 8, 10]))
        near = np.arange(32.0)
        table = ((near + 1) ** power - 2 * near**power + np.abs(near - 1) ** power) / 2
        return self.sd**2 * np.where(t < 32, table[np.minimum(t, 31).astype(np.intp)], out)
