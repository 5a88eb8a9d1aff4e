"""Regression on a fixed design."""

from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.formula.function import Function
from simstudy.models.base import CurveModel, Indices, Kinks, Observed, Population, Sample, Sampler, length
from simstudy.models.marginals import chosen_law, reshaped
from simstudy.models.symbols import Symbols, declared
from simstudy.processes.arma import AR1
from simstudy.processes.base import Process
from simstudy.processes.laws import Law

_UNIFORM = Law(pdf=lambda x: 1.0 * ((x >= 0) & (x <= 1)), cdf=lambda u: u, kinks={0.0: 0.0, 1.0: 0.0})
_CHECKED = 1025  # points at which formulas are tried before any work


@dataclass(frozen=True)
class _Layout:
    """A design with its noise-free responses."""

    x: Array
    signal: Array


_layouts: WeakValueDictionary[tuple[str, str | None, int], _Layout] = WeakValueDictionary()  # while a sampler lives


@dataclass(frozen=True, kw_only=True)
class FixedDesign(CurveModel):
    """Y_t = m(x_t) + e_t on [0, 1], where the design solves F(x_t) = (t - 1)/(n - 1).

    Args:
        noise: The errors e_t.
        function: The regression function m, as a formula in x.
        density: A formula to which the design density F' is proportional. The default is uniform.
    """

    option = "fixed_design"
    data = ("ordered pairs", "pairs")
    default_loss = "sup"

    noise: Process = field(default_factory=lambda: AR1(0.6))
    function: str = "sin(2*pi*x)"
    density: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.dimension == 1, "dimension", "must be 1 for a fixed design.")
        self.mean.require_finite(self.design(_CHECKED))

    @cached_property
    def mean(self) -> Function:
        """The regression function m."""
        return Function(self.function, "function")

    @cached_property
    def law(self) -> Law:
        """The law whose quantiles are the design."""
        return chosen_law(self.density, "density", self.region) or _UNIFORM

    def design(self, n: int) -> Array:
        if layout := _layouts.get((self.function, self.density, n)):
            return layout.x
        levels = np.linspace(0, 1, n)
        if self.density is None:
            return levels
        return np.maximum.accumulate(reshaped(levels, _UNIFORM, self.law))

    def _layout(self, n: int) -> _Layout:
        key = (self.function, self.density, n)
        if (layout := _layouts.get(key)) is None:
            x = self.design(n)
            layout = _Layout(x, self.mean(x))
            _layouts[key] = layout
        return layout

    def sampler(self, point: Indices) -> Sampler:
        layout = self._layout(length(point))

        def draw(rng: Generator) -> Sample:
            y = self.noise.paths(1, len(layout.x), rng)[0]
            y += layout.signal
            return Sample(Observed(layout.x, y))

        return draw

    def draw(self, n: int, rng: Generator) -> Sample:
        return self.sampler({"n": n})(rng)

    def prefix(self, sample: Sample, n: int) -> Sample:
        """The first `n` errors, on the design of that size."""
        longer = sample.data.y
        errors = longer[:n] - self._layout(len(longer)).signal[:n]
        layout = self._layout(n)
        return Sample(Observed(layout.x, layout.signal + errors))

    def truth(self, at: Array, derivative: int = 0) -> Array:
        return self.mean(at, derivative)

    def kinks(self, low: float, high: float) -> Kinks:
        return self.mean.kinks(low, high)

    def populations(self, n: int) -> list[Population]:
        return [Population(1.0, self.law)]

    @property
    def region(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def point(self) -> float:
        return 0.25

    @property
    def bounded(self) -> bool:
        return True

    def symbols(self) -> Symbols:
        lowest_density = self.law.pdf(np.linspace(0, 1, _CHECKED)).min()
        return {
            **declared(self.noise, u="covariance_size", moments="moments", strong="strong_mixing", ar1="ar1"),
            "positive_density": bool(lowest_density > 1e-9),
            "fixed_design": True,
        }
