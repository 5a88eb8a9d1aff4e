"""A design that does not move in time."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.processes.base import Facts, Process
from simstudy.processes.laws import NORMAL, Law
from simstudy.processes.normals import normals


@dataclass(frozen=True, kw_only=True)
class Frozen(Process):
    """Z_t = Z_0, a normal value: mixing size 0, and no joint density.

    Args:
        sd: Its standard deviation.
    """

    option = "frozen"

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        return np.repeat(normals(rng, count, 1, sd=self.sd), n, axis=1)

    @property
    def facts(self) -> Facts:
        return Facts(
            mixing_size=0,
            strong_mixing=0,
            covariance_size=0,
            moments=math.inf,
            joint=0,
            linear=False,
            ar1=False,
        )

    @property
    def marginal(self) -> Law:
        return NORMAL.moved(0, self.sd)

    def autocovariance(self, lags: Array) -> Array:
        return np.full(np.shape(lags), self.sd**2)
