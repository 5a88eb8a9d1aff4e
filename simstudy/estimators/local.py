"""What the shipped estimators share: each is a simple function of its kernel windows' sums."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

from simstudy.arrays import Array
from simstudy.estimators.base import Estimate, KernelEstimator
from simstudy.estimators.folds import FOLDS, Folds
from simstudy.windows.scan import Scan
from simstudy.windows.windows import Windows


@dataclass(slots=True)
class Sums:
    """Some observations' sums over each window. Those of two samples add up to those of their union."""

    design: Array  # [i, j]: the sum of K(u) u^j over window i
    response: Array  # [i, j]: the sum of y K(u) u^j
    volume: float  # the number of observations times h^d

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.design + other.design, self.response + other.response, self.volume + other.volume)


Summing = Callable[[Array, Array | None], Sums]


@dataclass(frozen=True, kw_only=True)
class LocalEstimator(KernelEstimator):
    """A kernel estimator that depends on the data only through `Sums`, and so not on their order."""

    @abstractmethod
    def from_sums(self, sums: Sums, bandwidth: float | Array) -> Array:
        """The estimate in each window."""

    def summing(self, at: Array, bandwidth: float | Array, stacked: bool = False) -> Summing:
        """The function from a sample (x, y) to its sums; or from a stack of samples, if `stacked`."""
        windows = Windows(at, bandwidth, self.shape)
        volume = math.prod(windows.bandwidths.tolist())
        degree = self.local_degree

        def sums(x: Array, y: Array | None) -> Sums:
            scan = Scan(windows, x, y, degree, stacked)
            response = scan.design if y is None else scan.response
            return Sums(scan.design, response, scan.x.shape[1] * volume)

        return sums

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        sums = self.summing(at, bandwidth)
        return lambda x, y: self.from_sums(sums(x, y), bandwidth)

    def left_out_fits(self, at: Array, bandwidth: float | Array, folds: Folds) -> list[Array]:
        """The estimate without each fold. A fold is summed once, and not once for each fit that uses it."""
        sums = self.summing(at, bandwidth)
        own = [sums(*part) for part in folds.parts]
        others = [reduce(Sums.__add__, own[:fold] + own[fold + 1 :]) for fold in range(FOLDS)]
        return [self.from_sums(each, bandwidth) for each in others]
