"""Regression on a fixed design."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.estimators.base import KernelEstimator
from simstudy.formula.function import Function
from simstudy.models.base import Kinks, Model, Sample, declared
from simstudy.models.population import chosen_law, expected_sums, local_fit, reshaped
from simstudy.processes.base import Process
from simstudy.processes.laws import Law

_UNIT = Law(lambda x: 1.0 * ((x >= 0) & (x <= 1)), lambda u: u, kinks={0.0: 0.0, 1.0: 0.0})


@dataclass(frozen=True, kw_only=True)
class FixedDesign(Model):
    """Y_t = m(x_t) + e_t, where F(x_t) = (t-1)/(n-1) for a design `density` on [0, 1]."""

    noise: Process
    function: str
    density: str | None = None

    kind = "fixed_design"
    region = (0.0, 1.0)
    point = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.dimension == 1, "dimension", "must be 1 for a fixed design.")
        self._mean.require_finite(self.design(1025))

    @cached_property
    def _mean(self) -> Function:
        return Function(self.function, "function")

    @cached_property
    def _law(self) -> Law | None:
        return chosen_law(self.density, "density", self.region)

    def design(self, n: int) -> Array:
        x = reshaped(np.linspace(0, 1, n), _UNIT, self._law)
        return np.maximum.accumulate(x) if self._law else x

    def draw(self, n: int, rng: Generator) -> Sample:
        """The errors alone: a study adds the design and the truth, which all replications share."""
        return Sample(self.noise.paths(1, n, rng)[0])

    def truth(self, at: Array, derivative: int = 0) -> Array:
        return self._mean(at, derivative)

    def smoothed(self, estimator: KernelEstimator, at: Array, bandwidth: float, n: int) -> Array | None:
        """The limit, as the design fills in, of the estimate without noise."""
        sums = expected_sums(estimator, at, bandwidth, self._law or _UNIT, self.truth, list(self.kinks(0, 1) or ()))
        return None if sums is None else local_fit(*sums, estimator.target, bandwidth)

    def kinks(self, low: float, high: float) -> Kinks:
        return self._mean.kinks(low, high)

    def facts(self) -> dict[str, Any]:
        positive = self._law is None or bool(self._law.pdf(np.linspace(0, 1, 1025)).min() > 1e-9)
        noise = declared(self.noise, u="covariance_size", moments="moments", strong="strong_mixing", ar1="ar1")
        return {**noise, "positive_density": positive}

    def memory(self, n: int) -> int:
        return n * self.noise.memory
