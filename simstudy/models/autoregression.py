"""Nonlinear autoregression: the regressor is the lagged response."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.errors import require, require_option
from simstudy.formula.function import Function
from simstudy.models.base import CurveModel, Kinks, Observed, Sample
from simstudy.models.recursion import Program, iterate
from simstudy.models.symbols import Symbols, moment_index
from simstudy.processes.arma import IID
from simstudy.processes.base import Process

_FAR = np.array([-1e6, 1e6])  # where the formulas' growth is read off
_FORGOTTEN = 1e-12  # the share of its starting value that the burn-in leaves in the chain
_SHORTEST_BURN_IN = 200
_LONGEST_BURN_IN = 10**6


@dataclass(frozen=True, kw_only=True)
class Autoregression(CurveModel):
    """X_t = m(X_(t-1)) + s(X_(t-1)) e_t. The estimator is given X_(t-1) and X_t.

    The chain starts at 0 and is burnt in, for longer the more slowly m contracts.

    Args:
        noise: The errors e_t, which must be unpredictable from their past: iid, GARCH or ARCH.
        function: The conditional mean m, as a formula in x.
        noise_scale: The scale s, as a formula in x. The default is 1.
        response: "level" estimates m. "square" gives the estimator X_t^2, whose conditional mean is
            m^2 + s^2 var(e): the volatility, if m is 0.
    """

    option = "autoregression"
    data = ("pairs",)

    noise: Process = field(default_factory=IID)
    function: str = "x/4 + sin(x)/2"
    noise_scale: str | None = None
    response: str = "level"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.dimension == 1, "dimension", "must be 1 for an autoregression.")
        require_option("response", self.response, ["level", "square"])
        for function in (self._mean, self._scale):
            function.require_finite(np.linspace(-10, 10, 801) * self.noise.sd)
        require(self._slopes.min() < 1, "function", "must pull a large x inwards, or the chain is not stationary.")

        covariances = self.noise.autocovariance(np.arange(1, 50))
        uncorrelated = not covariances.any() if covariances is not None else self.noise.option == "custom"
        require(uncorrelated, "noise", "must be uncorrelated, or m is not the conditional mean: use iid or garch.")
        steady = self.noise.facts.linear is not False
        require(steady or self.response == "level", "response", "= square needs errors of constant variance.")

    @cached_property
    def _mean(self) -> Function:
        return Function(self.function, "function")

    @cached_property
    def _scale(self) -> Function:
        return Function(self.noise_scale or "1", "noise_scale")

    @cached_property
    def _truth(self) -> Function:
        if self.response == "level":
            return self._mean
        return Function(f"({self.function})^2 + ({self.noise_scale or 1})^2 * {self.noise.sd**2!r}", "function")

    @cached_property
    def _slopes(self) -> Array:
        """|m(x) / x| far out on either side."""
        return np.nan_to_num(np.abs(self._mean(_FAR) / _FAR), nan=np.inf)

    @cached_property
    def _scale_slope(self) -> float:
        """sd(e) |s(x) / x| far out; about 0 if s grows more slowly than x."""
        return float(self.noise.sd * np.abs(self._scale(_FAR) / _FAR).max())

    @cached_property
    def _burn_in(self) -> int:
        contraction = np.clip(math.hypot(self._slopes.max(), self._scale_slope), 0.5, 0.9999)
        steps = math.log(_FORGOTTEN) / math.log(contraction)
        return int(np.clip(steps, _SHORTEST_BURN_IN, _LONGEST_BURN_IN))

    @cached_property
    def _programs(self) -> tuple[Program, Program]:
        return Program.of(self._mean.tree), Program.of(self._scale.tree)

    def draw(self, n: int, rng: Generator) -> Sample:
        errors = self.noise.paths(1, self._burn_in + n + 1, rng)[0]
        path = iterate(*self._programs, errors)[self._burn_in :]
        if not np.isfinite(path).all():
            raise ValueError("The autoregression exploded: its function and noise_scale give no stationary chain.")
        y = path[1:] ** 2 if self.response == "square" else path[1:].copy()
        return Sample(Observed(path[:-1], y))

    def truth(self, at: Array, derivative: int = 0) -> Array:
        return self._truth(at, derivative)

    def kinks(self, low: float, high: float) -> Kinks:
        return self._truth.kinks(low, high)

    @property
    def spread(self) -> float:
        return self.noise.sd * float(np.abs(self._scale(np.zeros(1))[0]) or 1)

    def symbols(self) -> Symbols:
        """The chain mixes as fast as its errors if it meets the drift condition m^2 + s^2 var(e) < x^2 far out."""
        noise = self.noise.facts
        drifts_back = math.hypot(self._slopes.max(), self._scale_slope) < 1
        moments = noise.moments if self._scale_slope < 1e-3 else None  # a scale that grows as x thickens the tails
        if moments is not None and self.response == "square":
            moments /= 2
        return {
            "v": noise.mixing_size if drifts_back else None,
            "strong": noise.strong_mixing if drifts_back else None,
            "u": math.inf,  # the errors are martingale differences
            "moments": moments,
            "q": moment_index(moments),
            "q_F": noise.joint,
            "q_FG": noise.joint,
            "independent": False,
            "autoregression": True,
            "regression" if self.response == "level" else "volatility": True,
        }
