"""Panels of individuals with a common mean function."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.errors import require, require_between, require_count, require_used
from simstudy.formula.calculus import evaluate
from simstudy.formula.order import CONSTANT, Order, order_in_n
from simstudy.formula.tree import Node, parse
from simstudy.models.base import Indices, Observed, Population, Sample
from simstudy.models.marginals import chosen_law, reshaped
from simstudy.models.regression import Regression
from simstudy.models.symbols import Symbols, moment_index, smallest
from simstudy.processes.base import Process
from simstudy.processes.laws import NORMAL, Law, mixture
from simstudy.processes.sticky import Sticky, held

_INDIVIDUALS = "8"
_SHARE = 0.5
_LONGEST_LIST = 64


@dataclass(frozen=True, kw_only=True)
class Panel(Regression):
    """Y_it = phi(Z_it) + s(Z_it) eta_it, for N individuals who are each observed T times.

    Each individual has its own design and errors, and may share a part of each with the others. Common errors
    and Gaussian designs enter as a weighted sum, with the given share of the variance. Other designs take the
    common value (for sticky chains, the common hidden state) with that probability.

    Args:
        individuals: N, as a number or a formula in T. An index N of the ladder takes its place.
        common_process, process_share: The part of the design that all individuals share, and its weight.
        common_noise, noise_share: The same for the errors.
        shifts, scales, densities: The designs' locations, scales and density formulas, dealt out in turn.
        multiples: The individuals' multiples of the bandwidth, dealt out in turn.
        process, noise, function, noise_scale, errors, support: As for `Regression`.
    """

    option = "panel"
    data = ("panel",)

    density: ClassVar[None] = None  # type: ignore[misc]
    individuals: str = _INDIVIDUALS
    common_process: Process | None = None
    common_noise: Process | None = None
    process_share: float = _SHARE
    noise_share: float = _SHARE
    shifts: tuple[float, ...] = (0.0,)
    scales: tuple[float, ...] = (1.0,)
    densities: tuple[str, ...] = ()
    multiples: tuple[float, ...] = (1.0,)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("process_share", self.process_share, 0, 1, "[)")
        require_between("noise_share", self.noise_share, 0, 1, "[]")
        require_used(
            self.common_process or self.process_share in (0, _SHARE), "process_share", "needs a common_process."
        )
        require_used(self.common_noise or self.noise_share in (0, _SHARE), "noise_share", "needs a common_noise.")
        for key, low in (("shifts", -math.inf), ("scales", 0), ("multiples", 0)):
            values = getattr(self, key)
            require(0 < len(values) <= _LONGEST_LIST, key, f"must list from 1 to {_LONGEST_LIST} numbers.")
            for value in values:
                require_between(key, value, low, math.inf)
        require(self.individuals_order >= CONSTANT, "individuals", "cannot fall as T grows.")
        require(self.errors != "lead", "errors", "must be independent or held in a panel.")
        if self.errors == "held" and (self.common_process or self.common_noise):
            problem = "= held needs a sticky common_process and no common_noise."
            require(self._both_sticky and not self.common_noise, "errors", problem)
        require(not self._targets or self._blend, "densities", "needs processes whose marginal laws are known.")

    def at(self, point: Indices) -> "Panel":
        if "N" not in point or len(point) == 1:
            require("N" not in point, "sizes", "must give a panel's length T beside N, as in {N: [4, 16], T: [100]}.")
            super().at(point)
            return self
        require(str(self.individuals) == _INDIVIDUALS, "model.individuals", "cannot be set when sizes has an index N.")
        require_count("sizes.N", point["N"], 1, 10**9)
        super().at({name: value for name, value in point.items() if name != "N"})
        return replace(self, individuals=str(point["N"]))

    @cached_property
    def individuals_order(self) -> Order:
        return order_in_n(self.individuals, "individuals")

    @cached_property
    def _growth(self) -> Node:
        return parse(self.individuals, "individuals", ["n", "T"])

    def count(self, n: int) -> int:
        """The number of individuals, at the length `n`."""
        value = float(evaluate(self._growth, {"n": float(n), "T": float(n)}))
        require(0.5 < value < math.inf, "model.individuals", f"gives {value:g} individuals at T = {n}.")
        return round(value)

    def observations(self, n: int) -> int:
        return n * self.count(n)

    def bandwidths(self, bandwidth: float, n: int) -> float | Array:
        if tuple(self.multiples) == (1,):
            return bandwidth
        return bandwidth * np.resize(self.multiples, self.count(n))

    @property
    def _reshapes(self) -> bool:
        return bool(self.densities)

    @property
    def spread(self) -> float:
        """The standard deviation of the narrowest individual's design."""
        return super().spread * min(self.scales)

    @property
    def _both_sticky(self) -> bool:
        own = self.process
        common = self.common_process
        if not (isinstance(own, Sticky) and isinstance(common, Sticky)):
            return False
        return replace(common, size=own.size) == own

    @property
    def _summed(self) -> bool:
        return self.process.gaussian and self.common_process is not None and self.common_process.gaussian

    @cached_property
    def _blend(self) -> Law | None:
        """The design's marginal law, before individuals are made unequal."""
        own = self.process
        common = self.common_process
        share = self.process_share
        if common is None or self._both_sticky:
            return own.marginal
        if self._summed:
            return NORMAL.moved(0, math.sqrt((1 - share) * own.sd**2 + share * common.sd**2))
        if own.marginal is None or common.marginal is None:
            return None
        return mixture(own.marginal, common.marginal, share)

    @cached_property
    def _targets(self) -> list[Law | None]:
        return [chosen_law(formula, "densities", self.support) for formula in self.densities]

    def _sticky_series(self, own: Sticky, common: Sticky, count: int, n: int, rng: Generator) -> tuple[Array, Array]:
        """Sticky series whose individuals show, at each time, their own hidden state or the common one (row 0)."""
        d = self.dimension
        states = np.concatenate([common.states(d, n, rng), own.states(count * d, n, rng)]).reshape(-1, d, n)
        follows = rng.random((count, 1, n)) < self.process_share
        eta = self.noise.paths(count + 1, n, rng)
        z = own.show(np.where(follows, states[0], states[1:]), rng)
        if self.errors != "held":
            return z, eta[1:]
        eta = held(eta, states)
        return z, np.where(follows[:, 0], eta[:1], eta[1:])

    def _series(self, count: int, n: int, rng: Generator) -> tuple[Array, Array]:
        own = self.process
        common = self.common_process
        share = self.process_share
        if isinstance(own, Sticky) and isinstance(common, Sticky) and self._both_sticky:
            z, eta = self._sticky_series(own, common, count, n, rng)
        else:
            z, eta = super()._series(count, n, rng)
            if common and self._summed:
                z = math.sqrt(1 - share) * z + math.sqrt(share) * common.paths(self.dimension, n, rng)
            elif common:
                z = np.where(rng.random(z.shape) < share, common.paths(self.dimension, n, rng), z)
        if self.common_noise:
            eta *= math.sqrt(1 - self.noise_share)
            eta += math.sqrt(self.noise_share) * self.common_noise.paths(1, n, rng)
        return z, eta

    def draw(self, n: int, rng: Generator) -> Sample:
        z, eta = self._series(self.count(n), n, rng)
        for first, target in enumerate(self._targets):
            members = slice(first, None, len(self._targets))
            z[members] = reshaped(z[members], self._blend, target)
        if tuple(self.shifts) != (0,) or tuple(self.scales) != (1,):
            shifts = np.resize(self.shifts, len(z))[:, None, None]
            scales = np.resize(self.scales, len(z))[:, None, None]
            z = shifts + scales * z
        x = z[:, 0] if self.dimension == 1 else z.transpose(0, 2, 1)
        return Sample(Observed(x, self._respond(x, eta)))

    def prefix(self, sample: Sample, n: int) -> Sample:
        x, y = sample.data
        count = self.count(n)
        return Sample(Observed(x[:count, :n], y[:count, :n]))

    def populations(self, n: int) -> list[Population]:
        lists: list[Any] = [self._targets or [self._blend], self.shifts, self.scales, self.multiples]
        period = math.lcm(*map(len, lists))
        count = self.count(n) if n else period
        populations = []
        for first in range(min(period, count)):
            law, shift, scale, multiple = (values[first % len(values)] for values in lists)
            share = len(range(first, count, period)) / count
            populations.append(Population(share, law.moved(shift, scale) if law else None, multiple))
        return populations

    def symbols(self) -> Symbols:
        """v is the 2-mixing size within an individual's own series, and u that of what all of them share."""
        own = [self.process.facts, self.noise.facts]
        weighted = [(self.common_process, self.process_share), (self.common_noise, self.noise_share)]
        common = [process.facts for process, share in weighted if process and share]

        joint = self.process.facts.joint
        if self.common_process:
            repeats_values = self.process_share and not (self._summed or self._both_sticky)
            joint = 0 if repeats_values else smallest(joint, self.common_process.facts.joint)
        moments = self.noise.facts.moments
        if self.common_noise:
            moments = smallest(moments, self.common_noise.facts.moments)
        return {
            "v": smallest(*(facts.mixing_size for facts in own)),
            "u": smallest(math.inf, *(facts.mixing_size for facts in common)),
            "strong": smallest(*(facts.strong_mixing for facts in own + common)),
            "moments": moments,
            "q": moment_index(moments),
            "q_F": joint,
            "q_FG": joint,
            "panel": True,
        }
