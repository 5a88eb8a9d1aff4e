"""Density estimation."""

import math
from dataclasses import dataclass, field
from functools import cached_property

from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.errors import ParameterError, require, require_used
from simstudy.models.base import CurveModel, Kinks, Observed, Population, Sample, merged
from simstudy.models.marginals import SUPPORT, chosen_law, reshaped, spread_of
from simstudy.models.symbols import Symbols, declared
from simstudy.processes.arma import AR1
from simstudy.processes.base import Process
from simstudy.processes.laws import Law, stated

_NO_LAW = "must give the density of a custom process."


@dataclass(frozen=True, kw_only=True)
class Density(CurveModel):
    """The density of Z_t, whose coordinates are independent copies of a process.

    Args:
        process: Each coordinate of Z_t.
        function: A formula in x. Each coordinate is mapped to the density that is proportional to it.
            For a process that declares no marginal law, it states the density that the process already has.
        support: The interval on which `function` is normalised: [-3, 3], or the whole line for a stated density.
    """

    option = "density"
    data = ("series",)

    process: Process = field(default_factory=lambda: AR1(0.6))
    function: str | None = None
    support: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_used(
            self.function or tuple(self.support or SUPPORT) == SUPPORT,
            "support",
            "belongs to a density formula. Set model.function.",
        )
        require(self._chosen or self._has_law, "function", _NO_LAW)

    @property
    def _has_law(self) -> bool:
        """Asking the facts first spares computing a shipped process's law before it is needed."""
        return self.process.facts.linear is not None or self.process.marginal is not None

    @cached_property
    def _chosen(self) -> Law | None:
        if self.function and not self.support and not self._has_law:
            return stated(self.function, "function")
        return chosen_law(self.function, "function", self.support or SUPPORT)

    @cached_property
    def law(self) -> Law:
        """The law of each coordinate."""
        law = self._chosen or self.process.marginal
        if law is None:
            raise ParameterError("function", _NO_LAW)
        return law

    def draw(self, n: int, rng: Generator) -> Sample:
        z = self.process.paths(self.dimension, n, rng)
        if self._chosen:
            z = reshaped(z, self.process.marginal, self._chosen)
        return Sample(Observed(z[0] if self.dimension == 1 else z.T))

    def truth(self, at: Array, derivative: int = 0) -> Array:
        require(not derivative, "estimator.derivative", "needs a regression model in one dimension.")
        return self.law.pdf(at.reshape(len(at), -1)).prod(axis=1)

    def kinks(self, low: float, high: float) -> Kinks:
        return merged(self.law.kinks, low=low, high=high)

    def populations(self, n: int) -> list[Population]:
        return [Population(1.0, self.law)]

    @property
    def spread(self) -> float:
        return spread_of(self.support or SUPPORT) if self.function else self.process.sd

    @property
    def truth_error(self) -> float:
        source = self.process.marginal
        return self.dimension * source.error if source else 0.0

    def symbols(self) -> Symbols:
        names = {"v": "mixing_size", "u": "covariance_size", "q_F": "joint", "strong": "strong_mixing"}
        return {**declared(self.process, **names, linear="linear"), "moments": math.inf, "density": True}
