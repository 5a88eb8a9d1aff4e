"""Regression on a random design, and volatility."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array, diagonal
from simstudy.errors import require, require_option
from simstudy.estimators.base import KernelEstimator
from simstudy.formula.function import Function
from simstudy.models.base import Kinks, Model, Sample, declared, merged, moment_index, smallest
from simstudy.models.population import chosen_law, expected_sums, local_fit, reshaped
from simstudy.processes.base import Process
from simstudy.processes.laws import Law
from simstudy.processes.sticky import Sticky


def held(noise: Array, states: Array) -> Array:
    """Errors (individuals, n) that move on only when a hidden state (individuals, d, n) is redrawn."""
    redrawn = (states[..., 1:] != states[..., :-1]).any(axis=1)
    return np.take_along_axis(noise, np.pad(redrawn.cumsum(axis=1), ((0, 0), (1, 0))), axis=1)


@dataclass(frozen=True, kw_only=True)
class Regression(Model):
    """X_t = phi(Z_t) + h(Z_t) eta_t, where `function` is phi and `noise_scale` is h.

    `errors` says how eta depends on the design; E[eta_t | Z_t] = 0 in each case.
    independent: not at all. held: it keeps its value until the sticky design's state is redrawn.
    lead: half its variance is the part of a Gaussian design's next value that Z_t does not predict.
    `density` gives each coordinate of Z a density proportional to it on `support`.
    """

    process: Process
    noise: Process
    function: str
    noise_scale: str | None = None
    errors: str = "independent"
    density: str | None = None
    support: tuple[float, ...] = (-3.0, 3.0)

    kind = "regression"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_option("errors", self.errors, ["independent", "held", "lead"])
        require(self.errors != "held" or isinstance(self.process, Sticky), "errors", "= held needs process=sticky.")
        require(self.errors != "lead" or self.process.gaussian, "errors", "= lead needs a Gaussian process.")
        require(not self._chosen or self.process.marginal, "density", "needs a process whose marginal law is known.")
        for function in filter(None, (self._mean, self._scale)):
            function.require_finite(self._likely_points())

    def _likely_points(self) -> Array:
        low, high = self.support if self.density else (-4 * self.process.sd, 4 * self.process.sd)
        return diagonal(np.linspace(low, high, 801), self.dimension)

    @cached_property
    def _mean(self) -> Function:
        return Function(self.function, "function", self.dimension)

    @cached_property
    def _scale(self) -> Function | None:
        return None if self.noise_scale is None else Function(self.noise_scale, "noise_scale", self.dimension)

    @cached_property
    def _chosen(self) -> Law | None:
        return chosen_law(self.density, "density", self.support)

    @property
    def law(self) -> Law | None:
        return self._chosen or self.process.marginal

    def _series(self, count: int, n: int, rng: Generator) -> tuple[Array, Array]:
        """The designs (count, d, n) and the errors (count, n) of independent individuals."""
        process, shape = self.process, (count, self.dimension, -1)
        if isinstance(process, Sticky) and self.errors == "held":
            states = process.states(count * self.dimension, n, rng).reshape(shape)
            return process.show(states, rng), held(self.noise.paths(count, n, rng), states)
        z = process.paths(count * self.dimension, n + (self.errors == "lead"), rng).reshape(shape)
        eta = self.noise.paths(count, n, rng)
        if self.errors == "lead":
            rho = lag_one(process) or 0.0
            surprise = (z[:, 0, 1:] - rho * z[:, 0, :-1]) / (process.sd * math.sqrt(1 - rho**2))
            eta = (eta + self.noise.sd * surprise) / math.sqrt(2)
        return z[..., :n], eta

    def _respond(self, z: Array, eta: Array) -> Array:
        y = self._mean(z)
        y += eta * self._scale(z) if self._scale else eta
        return y

    def draw(self, n: int, rng: Generator) -> Sample:
        z, eta = self._series(1, n, rng)
        z = reshaped(z[0], self._chosen and self.process.marginal, self._chosen)
        x = z[0] if self.dimension == 1 else z.T
        return Sample(x, self._respond(x, eta[0]))

    def truth(self, at: Array, derivative: int = 0) -> Array:
        return self._mean(at, derivative)

    def _populations(self, n: int) -> list[tuple[float, Law | None, float]]:
        """Each kind of individual: its share, its design's law, and its multiple of the bandwidth."""
        return [(1.0, self.law, 1.0)]

    @property
    def law_is_known(self) -> bool:
        return all(law for _, law, _ in self._populations(0))

    def smoothed(self, estimator: KernelEstimator, at: Array, bandwidth: float, n: int) -> Array | None:
        design = response = np.zeros(1)
        for share, law, multiple in self._populations(n):
            kinks = list(self._mean.kinks() or ())
            if not law or not (sums := expected_sums(estimator, at, multiple * bandwidth, law, self.truth, kinks)):
                return None
            design, response = design + share * sums[0], response + share * sums[1]
        return local_fit(design, response, estimator.target, bandwidth)

    def kinks(self, low: float, high: float) -> Kinks:
        laws = [law.kinks if law else {} for _, law, _ in self._populations(0)]
        return merged(self._mean.kinks(low, high), *laws, low=low, high=high)

    def facts(self) -> dict[str, Any]:
        design, noise, independent = self.process.facts, self.noise.facts, self.errors == "independent"
        facts = declared(self.noise, u="covariance_size", moments="moments")
        facts |= {"independent": independent, "q_F": design.joint, "q_FG": design.joint}
        facts["strong"] = smallest(design.strong_mixing, noise.strong_mixing)
        if independent:
            return facts | declared(self.process, v="mixing_size") | {"q": 1}
        return facts | {"v": smallest(design.mixing_size, noise.mixing_size), "q": moment_index(noise.moments)}

    def memory(self, n: int) -> int:
        return self.observations(n) * (self.dimension * (self.process.memory + 16) + self.noise.memory + 24)


@dataclass(frozen=True, kw_only=True)
class Volatility(Regression):
    """Y_t = sigma(Z_t) eta_t, where `function` is sigma^2. The estimator is given Z_t and Y_t^2."""

    kind = "volatility"

    def __post_init__(self) -> None:
        super().__post_init__()
        variance = self._mean(self._likely_points())
        require(variance.min() >= 0, "function", "is the conditional variance, so it cannot be negative.")

    def _respond(self, z: Array, eta: Array) -> Array:
        return self._mean(z) * eta**2

    def truth(self, at: Array, derivative: int = 0) -> Array:
        return self.noise.sd**2 * self._mean(at, derivative)

    def facts(self) -> dict[str, Any]:
        """The errors are now eta^2 - 1."""
        noise = self.noise.facts
        facts = {key.rstrip("+"): value for key, value in super().facts().items()}
        squares = noise.mixing_size and noise.mixing_size * (2 if self.noise.gaussian else 1)
        return facts | {"u": squares, "moments": noise.moments and noise.moments / 2}


def lag_one(process: Process) -> float | None:
    """The lag-one autocorrelation, where it is known and below 1."""
    covariance = process.autocovariance(np.arange(2))
    return None if covariance is None or covariance[1] == covariance[0] else float(covariance[1] / covariance[0])
