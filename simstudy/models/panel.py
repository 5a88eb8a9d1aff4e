"""Panels of individuals with a common mean function."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.errors import require, require_between
from simstudy.formula.function import evaluate
from simstudy.formula.order import Order, order_in_n
from simstudy.formula.tree import Node, parse
from simstudy.models.base import Sample, moment_index, smallest
from simstudy.models.population import chosen_law, reshaped
from simstudy.models.regression import Regression, held
from simstudy.processes.base import Process
from simstudy.processes.laws import NORMAL, Law, mixture
from simstudy.processes.sticky import Sticky


@dataclass(frozen=True, kw_only=True)
class Panel(Regression):
    """X_it = phi(Z_it) + h(Z_it) eta_it, for `individuals` series of length T; their number may grow with T.

    Each individual has its own design and errors, and shares `common_process` and `common_noise` with
    the others. Common errors and Gaussian designs enter as a weighted sum with the given share of the
    variance. Other designs take the common value (for sticky chains, the common hidden state) with
    that probability. The lists `shifts`, `scales`, `densities` and `multiples` (of the bandwidth) are
    dealt to the individuals in turn.
    """

    individuals: str = "8"
    common_process: Process | None = None
    common_noise: Process | None = None
    process_share: float = 0.5
    noise_share: float = 0.5
    shifts: tuple[float, ...] = (0.0,)
    scales: tuple[float, ...] = (1.0,)
    densities: tuple[str, ...] = ()
    multiples: tuple[float, ...] = (1.0,)

    kind = "panel"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("process_share", self.process_share, 0, 1, "[)")
        require_between("noise_share", self.noise_share, 0, 1, "[]")
        for key, low in (("shifts", -math.inf), ("scales", 0), ("multiples", 0)):
            require(0 < len(getattr(self, key)) <= 64, key, "must list from 1 to 64 numbers.")
            for value in getattr(self, key):
                require_between(key, value, low, math.inf)
        require(self.individuals_order >= Order(), "individuals", "cannot fall as T grows.")
        require(self.errors != "lead", "errors", "must be independent or held in a panel.")
        if self.errors == "held" and (self.common_process or self.common_noise):
            require(
                self._both_sticky and not self.common_noise,
                "errors",
                "= held needs a sticky common_process and no common_noise.",
            )
        require(not self._targets or self._blend, "densities", "needs processes whose marginal laws are known.")

    @cached_property
    def individuals_order(self) -> Order:
        return order_in_n(self.individuals, "individuals")

    @cached_property
    def _growth(self) -> Node:
        return parse(self.individuals, "individuals", ["n", "T"])

    def count(self, n: int) -> int:
        value = float(evaluate(self._growth, {"n": float(n), "T": float(n)}))
        require(0.5 < value < math.inf, "model.individuals", f"gives {value:g} individuals at T = {n}.")
        return round(value)

    def observations(self, n: int) -> int:
        return n * self.count(n)

    def bandwidths(self, bandwidth: float, n: int) -> float | Array:
        return bandwidth * np.resize(self.multiples, self.count(n)) if self.multiples != (1,) else bandwidth

    @property
    def _both_sticky(self) -> bool:
        own, common = self.process, self.common_process
        alike = isinstance(own, Sticky) and isinstance(common, Sticky)
        return alike and all(getattr(own, key) == getattr(common, key) for key in ("q", "sd", "shape"))

    @property
    def _summed(self) -> bool:
        return self.process.gaussian and self.common_process is not None and self.common_process.gaussian

    @cached_property
    def _blend(self) -> Law | None:
        """The design's marginal law, before individuals are made unequal."""
        own, common, share = self.process, self.common_process, self.process_share
        if common is None or self._both_sticky:
            return own.marginal
        if self._summed:
            return NORMAL.moved(0, math.sqrt((1 - share) * own.sd**2 + share * common.sd**2))
        return own.marginal and common.marginal and mixture(own.marginal, common.marginal, share)

    @cached_property
    def _targets(self) -> list[Law | None]:
        return [chosen_law(formula, "densities", self.support) for formula in self.densities]

    def _series(self, count: int, n: int, rng: Generator) -> tuple[Array, Array]:
        own, common, d, share = self.process, self.common_process, self.dimension, self.process_share
        if common is None:
            z, eta = super()._series(count, n, rng)
        elif isinstance(own, Sticky) and isinstance(common, Sticky) and self._both_sticky:
            states = np.concatenate([common.states(d, n, rng), own.states(count * d, n, rng)]).reshape(-1, d, n)
            shares, eta = rng.random((count, 1, n)) < share, self.noise.paths(count + 1, n, rng)
            z = own.show(np.where(shares, states[0], states[1:]), rng)
            eta = np.where(shares[:, 0], *np.split(held(eta, states), [1])) if self.errors == "held" else eta[1:]
        else:
            z, eta = super()._series(count, n, rng)
            if self._summed:
                z = math.sqrt(1 - share) * z + math.sqrt(share) * common.paths(d, n, rng)
            else:
                z = np.where(rng.random(z.shape) < share, common.paths(d, n, rng), z)
        if self.common_noise:
            eta *= math.sqrt(1 - self.noise_share)
            eta += math.sqrt(self.noise_share) * self.common_noise.paths(1, n, rng)
        return z, eta

    def draw(self, n: int, rng: Generator) -> Sample:
        z, eta = self._series(self.count(n), n, rng)
        for i, target in enumerate(self._targets):
            z[i :: len(self._targets)] = reshaped(z[i :: len(self._targets)], self._blend, target)
        if (self.shifts, self.scales) != ((0,), (1,)):
            z = np.resize(self.shifts, len(z))[:, None, None] + np.resize(self.scales, len(z))[:, None, None] * z
        x = z[:, 0] if self.dimension == 1 else z.transpose(0, 2, 1)
        return Sample(x, self._respond(x, eta))

    def prefix(self, sample: Sample, n: int) -> Sample:
        assert sample.y is not None
        return Sample(sample.x[: self.count(n), :n], sample.y[: self.count(n), :n])

    def _populations(self, n: int) -> list[tuple[float, Law | None, float]]:
        """For n = 0, every kind of individual that can occur."""
        lists: list[Any] = [self._targets or [self._blend], self.shifts, self.scales, self.multiples]
        period = math.lcm(*map(len, lists))
        count, populations = self.count(n) if n else period, []
        for i in range(min(period, count)):
            law, shift, scale, multiple = (values[i % len(values)] for values in lists)
            populations.append((len(range(i, count, period)) / count, law and law.moved(shift, scale), multiple))
        return populations

    def facts(self) -> dict[str, Any]:
        """v is the 2-mixing size within an individual's own series, and u that of what all of them share."""
        shared = [(self.common_process, self.process_share), (self.common_noise, self.noise_share)]
        common = [process.facts for process, share in shared if process and share]
        own = [self.process.facts, self.noise.facts]
        joint = smallest(own[0].joint, self.common_process.facts.joint if self.common_process else 1)
        if self.common_process and self.process_share and not (self._summed or self._both_sticky):
            joint = 0  # individuals then repeat each other's values
        moments = smallest(own[1].moments, self.common_noise.facts.moments if self.common_noise else math.inf)
        return {
            "v": smallest(*(facts.mixing_size for facts in own)),
            "u": smallest(math.inf, *(facts.mixing_size for facts in common)),
            "strong": smallest(*(facts.strong_mixing for facts in own + common)),
            "moments": moments,
            "q": moment_index(moments),
            "q_F": joint,
            "q_FG": joint,
        }
