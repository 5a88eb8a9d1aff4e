"""Regression on a random design, and volatility."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array, diagonal
from simstudy.errors import require, require_option, require_used
from simstudy.formula.function import Function
from simstudy.models.base import CurveModel, Kinks, Observed, Population, Sample, merged
from simstudy.models.marginals import SUPPORT, chosen_law, reshaped, spread_of
from simstudy.models.symbols import Symbols, declared, moment_index, smallest
from simstudy.processes.arma import AR1, IID
from simstudy.processes.base import Process
from simstudy.processes.laws import Law
from simstudy.processes.sticky import Sticky, held


@dataclass(frozen=True, kw_only=True)
class Regression(CurveModel):
    """Y_t = phi(Z_t) + s(Z_t) eta_t, with E[eta_t | Z_t] = 0.

    Args:
        process: Each coordinate of the design Z_t.
        noise: The errors eta_t.
        function: The regression function phi, as a formula in x.
        noise_scale: The scale s, as a formula in x. The default is 1.
        errors: How eta depends on the design. "independent": not at all. "held": it keeps its value until a
            sticky design's state is redrawn. "lead": half its variance is the part of a Gaussian design's
            next value that Z_t does not predict.
        density: A formula in x. Each coordinate is mapped to the density that is proportional to it.
        support: The interval on which a density formula is normalised.
    """

    option = "regression"
    data: ClassVar[tuple[str, ...]] = ("pairs",)

    process: Process = field(default_factory=lambda: AR1(0.6))
    noise: Process = field(default_factory=IID)
    function: str = "cos(x)"
    noise_scale: str | None = None
    errors: str = "independent"
    density: str | None = None
    support: tuple[float, ...] = SUPPORT

    def __post_init__(self) -> None:
        super().__post_init__()
        require_option("errors", self.errors, ["independent", "held", "lead"])
        require(self.errors != "held" or isinstance(self.process, Sticky), "errors", "= held needs process=sticky.")
        require(self.errors != "lead" or self.process.gaussian, "errors", "= lead needs a Gaussian process.")
        require(not self._chosen or self.process.marginal, "density", "needs a process whose marginal law is known.")
        require_used(
            self._reshapes or tuple(self.support) == SUPPORT, "support", "needs a formula for the design's density."
        )
        self.mean.require_finite(self._likely_points())
        if self._scale:
            self._scale.require_finite(self._likely_points())

    @property
    def _reshapes(self) -> bool:
        """Whether a formula gives the design its density."""
        return self.density is not None

    def _likely_points(self) -> Array:
        reach = 4 * self.process.sd
        low, high = self.support if self._reshapes else (-reach, reach)
        return diagonal(np.linspace(low, high, 801), self.dimension)

    @cached_property
    def mean(self) -> Function:
        """E[Y_t | Z_t = x], for errors of unit variance."""
        return Function(self.function, "function", self.dimension)

    @cached_property
    def _scale(self) -> Function | None:
        if self.noise_scale is None:
            return None
        return Function(self.noise_scale, "noise_scale", self.dimension)

    @cached_property
    def _chosen(self) -> Law | None:
        return chosen_law(self.density, "density", self.support)

    def _series(self, count: int, n: int, rng: Generator) -> tuple[Array, Array]:
        """The designs (count, d, n) and the errors (count, n) of independent individuals."""
        process = self.process
        paths = count * self.dimension
        shape = (count, self.dimension, -1)
        if isinstance(process, Sticky) and self.errors == "held":
            states = process.states(paths, n, rng).reshape(shape)
            return process.show(states, rng), held(self.noise.paths(count, n, rng), states)
        if self.errors == "independent":
            return process.paths(paths, n, rng).reshape(shape), self.noise.paths(count, n, rng)

        z = process.paths(paths, n + 1, rng).reshape(shape)
        rho = process.lag_one or 0.0
        surprise = (z[:, 0, 1:] - rho * z[:, 0, :-1]) / (process.sd * math.sqrt(1 - rho**2))
        eta = (self.noise.paths(count, n, rng) + self.noise.sd * surprise) / math.sqrt(2)
        return z[..., :n], eta

    def _respond(self, z: Array, eta: Array) -> Array:
        y = self.mean(z)
        y += eta * self._scale(z) if self._scale else eta
        return y

    def draw(self, n: int, rng: Generator) -> Sample:
        designs, errors = self._series(1, n, rng)
        z = designs[0]
        if self._chosen:
            z = reshaped(z, self.process.marginal, self._chosen)
        x = z[0] if self.dimension == 1 else z.T
        return Sample(Observed(x, self._respond(x, errors[0])))

    def truth(self, at: Array, derivative: int = 0) -> Array:
        return self.mean(at, derivative)

    def populations(self, n: int) -> list[Population]:
        return [Population(1.0, self._chosen or self.process.marginal)]

    def kinks(self, low: float, high: float) -> Kinks:
        of_designs = [population.law.kinks for population in self.populations(0) if population.law]
        return merged(self.mean.kinks(low, high), *of_designs, low=low, high=high)

    @property
    def spread(self) -> float:
        return spread_of(self.support) if self._reshapes else self.process.sd

    def symbols(self) -> Symbols:
        design = self.process.facts
        noise = self.noise.facts
        symbols: Symbols = {
            **declared(self.noise, u="covariance_size", moments="moments"),
            "independent": self.errors == "independent",
            "q_F": design.joint,
            "q_FG": design.joint,
            "strong": smallest(design.strong_mixing, noise.strong_mixing),
            self.option: True,
        }
        if self.errors == "independent":
            return symbols | declared(self.process, v="mixing_size") | {"q": 1}
        return symbols | {"v": smallest(design.mixing_size, noise.mixing_size), "q": moment_index(noise.moments)}


@dataclass(frozen=True, kw_only=True)
class Volatility(Regression):
    """Y_t = sigma(Z_t) eta_t. The estimator is given Z_t and Y_t^2, and estimates E[Y_t^2 | Z_t].

    Args:
        function: The conditional variance sigma^2, as a formula in x.
        process, noise, density, support: As for `Regression`.
    """

    option = "volatility"

    function: str = "1 + x^2/2"
    noise_scale: ClassVar[None] = None  # type: ignore[misc]
    errors: ClassVar[str] = "independent"  # type: ignore[misc]

    def __post_init__(self) -> None:
        super().__post_init__()
        variance = self.mean(self._likely_points())
        require(variance.min() >= 0, "function", "is the conditional variance, so it cannot be negative.")

    def _respond(self, z: Array, eta: Array) -> Array:
        return self.mean(z) * eta**2

    def truth(self, at: Array, derivative: int = 0) -> Array:
        return self.noise.sd**2 * self.mean(at, derivative)

    def symbols(self) -> Symbols:
        """The errors are now eta^2 - 1: they have half the moments, and Gaussian covariances are squared."""
        noise = self.noise.facts
        symbols = super().symbols() | {"u": noise.mixing_size, "moments": None}
        if noise.mixing_size is not None and self.noise.gaussian:
            symbols["u"] = 2 * noise.mixing_size
        if noise.moments is not None:
            symbols["moments"] = noise.moments / 2
        return symbols
