"""Density estimation."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.estimators.base import KernelEstimator
from simstudy.models.base import Kinks, Model, Sample, declared, merged
from simstudy.models.population import chosen_law, expected_sums, reshaped
from simstudy.processes.base import Process
from simstudy.processes.laws import Law, stated


@dataclass(frozen=True, kw_only=True)
class Density(Model):
    """The density of Z_t, whose coordinates are independent copies of `process`.

    `function` gives each coordinate a density proportional to it on `support`. For a process that
    declares no marginal law, it states the density that the process already has.
    """

    process: Process
    function: str | None = None
    support: tuple[float, ...] | None = None

    kind = "density"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self._chosen or self._has_law, "function", "must give the density of a custom process.")

    @property
    def _has_law(self) -> bool:
        """Asking the facts first spares computing a shipped process's law before it is needed."""
        return self.process.facts.linear is not None or self.process.marginal is not None

    @cached_property
    def _chosen(self) -> Law | None:
        if self.function and not self.support and not self._has_law:
            return stated(self.function, "function")
        return chosen_law(self.function, "function", self.support or (-3.0, 3.0))

    @cached_property
    def law(self) -> Law:
        law = self._chosen or self.process.marginal
        assert law
        return law

    def draw(self, n: int, rng: Generator) -> Sample:
        z = self.process.paths(self.dimension, n, rng)
        z = reshaped(z, self._chosen and self.process.marginal, self._chosen)
        return Sample(z[0] if self.dimension == 1 else z.T)

    def truth(self, at: Array, derivative: int = 0) -> Array:
        return self.law.pdf(at.reshape(len(at), -1)).prod(axis=1)

    def smoothed(self, estimator: KernelEstimator, at: Array, bandwidth: float, n: int) -> Array | None:
        sums = expected_sums(estimator, at, bandwidth, self.law, None, ())
        return sums and sums[0][:, 0]

    def kinks(self, low: float, high: float) -> Kinks:
        return merged(self.law.kinks, low=low, high=high)

    @property
    def truth_error(self) -> float:
        source = self.process.marginal
        return self.dimension * (source.error if source else 0.0)

    def facts(self) -> dict[str, Any]:
        names = {"v": "mixing_size", "u": "covariance_size", "q_F": "joint", "strong": "strong_mixing"}
        return {**declared(self.process, **names, linear="linear"), "moments": math.inf}

    def memory(self, n: int) -> int:
        return n * self.dimension * (self.process.memory + 8 * (self.function is not None))
