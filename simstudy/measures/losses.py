"""Losses, and the points at which they look at an estimate."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar, NamedTuple

import numpy as np

from simstudy import limits
from simstudy.arrays import Array, product_points
from simstudy.errors import require, require_between, require_option
from simstudy.models.base import Model

_COARSER = {1: 1, 2: 2, 3: 8 / 3}  # in d dimensions; the grid still finds the supremum to about 1%


class Grid(NamedTuple):
    points: Array
    weights: Array  # of the trapezoid rule


@dataclass(frozen=True, kw_only=True)
class Given:
    """How losses become a risk: their mean, or their `quantile`."""

    quantile: float | None = None

    def __post_init__(self) -> None:
        if self.quantile is not None:
            require_between("quantile", self.quantile, 0, 1)


@dataclass(frozen=True, kw_only=True)
class Loss(Given, ABC):
    """`part` keeps only the bias or only the stochastic part of the error."""

    part: str | None = None

    name: ClassVar[str]
    power: ClassVar[int | None]  # the loss scales as the error to this power

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.part is not None:
            require_option("part", self.part, ["bias", "stochastic"])

    @abstractmethod
    def region(self, model: Model) -> tuple[float, float]:
        """The range, on each axis, of the points that it looks at."""

    @abstractmethod
    def axes(self, model: Model, bandwidth: float, resolution: int) -> list[Array]: ...

    @abstractmethod
    def __call__(self, estimate: Array, truth: Array, grid: Grid) -> float: ...

    def grid(self, model: Model, bandwidth: float, resolution: int) -> Grid:
        axes = self.axes(model, bandwidth, resolution)
        rules = [np.convolve(np.diff(axis), [0.5, 0.5]) if len(axis) > 1 else np.ones(1) for axis in axes]
        return Grid(product_points(axes), reduce(np.multiply.outer, rules).ravel())


@dataclass(frozen=True, kw_only=True)
class OverInterval(Loss):
    """A loss over `interval` on each axis, on a grid whose spacing is tied to the bandwidth."""

    interval: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (ends := self.interval) is not None:
            require(len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf, "interval", "must be [low, high].")

    def region(self, model: Model) -> tuple[float, float]:
        return (self.interval[0], self.interval[1]) if self.interval else model.region

    def axes(self, model: Model, bandwidth: float, resolution: int) -> list[Array]:
        low, high = self.region(model)
        per_bandwidth = round(resolution / _COARSER.get(model.dimension, 4))
        step = bandwidth / per_bandwidth / 2 ** max(0, math.ceil(math.log2(bandwidth / (high - low)) + 1))
        count = (high - low) / step
        problem = f"= {bandwidth:.3g} needs over {limits.GRID_POINTS:,} grid points. Narrow loss.interval, or use mse."
        require(count <= limits.GRID_POINTS ** (1 / model.dimension), "bandwidth", problem)
        axis = np.append(low + step * np.arange(math.ceil(count - 1e-6)), high)
        kinks: Iterable[float] = model.kinks(low, high) or ()  # the bias peaks there
        return [np.union1d(axis, np.clip(list(kinks), low, high)) if kinks else axis] * model.dimension


@dataclass(frozen=True, kw_only=True)
class Sup(OverInterval):
    name = "sup error"
    power = 1

    def axes(self, model: Model, bandwidth: float, resolution: int) -> list[Array]:
        return super().axes(model, bandwidth, resolution if model.dimension == 1 else min(resolution, 64))

    def __call__(self, estimate: Array, truth: Array, grid: Grid) -> float:
        return float(np.abs(estimate - truth).max())


@dataclass(frozen=True, kw_only=True)
class MISE(OverInterval):
    name = "integrated squared error"
    power = 2

    def axes(self, model: Model, bandwidth: float, resolution: int) -> list[Array]:
        return super().axes(model, bandwidth, min(resolution, 16 if model.dimension == 1 else 8))

    def __call__(self, estimate: Array, truth: Array, grid: Grid) -> float:
        return float((grid.weights * np.square(estimate - truth)).sum())


@dataclass(frozen=True, kw_only=True)
class MSE(Loss):
    """The squared error `at` a point: one number for every axis, or one each."""

    at: tuple[float, ...] | None = None

    name = "squared error"
    power = 2

    def point(self, model: Model) -> Array:
        at = self.at or (model.point,)
        require(
            len(at) in (1, model.dimension) and np.isfinite(at).all(),
            "loss.at",
            f"must be one point with {model.dimension} coordinate(s).",
        )
        return np.resize(np.array(at, float), model.dimension)

    def region(self, model: Model) -> tuple[float, float]:
        return self.point(model).min(), self.point(model).max()

    def axes(self, model: Model, bandwidth: float, resolution: int) -> list[Array]:
        return list(self.point(model)[:, None])

    def __call__(self, estimate: Array, truth: Array, grid: Grid) -> float:
        return float(estimate[0] - truth[0]) ** 2


@dataclass(frozen=True, kw_only=True)
class Rho(Given):
    """The absolute error of FLPR's estimate of the errors' lag-one autocorrelation."""


@dataclass(frozen=True, kw_only=True)
class CustomLoss(OverInterval):
    """`function(estimate, truth)`, on the grid of the sup loss."""

    function: Callable[..., float]

    name = "loss"
    power = None

    def __call__(self, estimate: Array, truth: Array, grid: Grid) -> float:
        return float(self.function(estimate.copy(), truth.copy()))
