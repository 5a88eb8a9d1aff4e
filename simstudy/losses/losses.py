"""Losses, and the points at which they look at a curve."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np

from simstudy import limits
from simstudy.arrays import Array, product_points
from simstudy.errors import require, require_between, require_option
from simstudy.models.base import CurveModel

# How much coarser each axis of a grid may be in d dimensions, while it still finds the supremum to about 1%.
_COARSER = {1: 1, 2: 2, 3: 8 / 3}
_COARSEST = 4


class Grid(NamedTuple):
    """Evaluation points, with the weights of the trapezoid rule and the axes of which they are the product."""

    points: Array
    weights: Array
    axes: tuple[Array, ...] = ()

    @classmethod
    def over(cls, axes: list[Array]) -> "Grid":
        """All combinations of the axes' values."""
        weights = reduce(np.multiply.outer, map(_trapezoid, axes)).ravel()
        return cls(product_points(axes), weights, tuple(axes))

    def nearest(self, other: "Grid") -> Array:
        """For each point of `other`, the position of the nearest point of this grid."""
        positions = [np.searchsorted((own[1:] + own[:-1]) / 2, wanted) for own, wanted in zip(self.axes, other.axes)]
        shape = [len(axis) for axis in self.axes]
        return np.ravel_multi_index(np.meshgrid(*positions, indexing="ij"), shape).ravel()


@dataclass(frozen=True, kw_only=True)
class Given:
    """The loss that a user's function returns; for an estimate of a number or a vector, its distance from the truth.

    Args:
        quantile: The risk is this quantile of the losses. The default is their mean.
    """

    option: ClassVar[str] = "given"
    name: ClassVar[str] = "error"

    quantile: float | None = None

    def __post_init__(self) -> None:
        if self.quantile is not None:
            require_between("quantile", self.quantile, 0, 1)

    def of_parameters(self, estimates: Array, truths: Array) -> Array:
        """The losses of estimates that are numbers or arrays, and no curves. The leading axis is the replication."""
        errors = _errors(estimates, truths)
        if errors.shape[1] == 1:
            return np.abs(errors[:, 0])
        return np.linalg.norm(errors, axis=1)

    def symbols(self) -> dict[str, float | None]:
        """What theorems may ask about it."""
        return {}


@dataclass(frozen=True, kw_only=True)
class Loss(Given, ABC):
    """A loss on a curve.

    Args:
        part: "bias" or "stochastic" keeps only that part of the error.
    """

    option: ClassVar[str] = "custom"
    power: ClassVar[int | None] = None  # the loss scales as the error to this power

    part: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.part is not None:
            require_option("part", self.part, ["bias", "stochastic"])

    @abstractmethod
    def region(self, model: CurveModel) -> tuple[float, float]:
        """The range, on each axis, of the points that it looks at."""

    @abstractmethod
    def axes(self, model: CurveModel, bandwidth: float, resolution: int) -> list[Array]:
        """The grid's values on each axis, for an estimator that needs `resolution` points per bandwidth."""

    @abstractmethod
    def __call__(self, estimate: Array, truth: Array, grid: Grid) -> Any:
        """The loss of one curve on the grid, or of each row of several."""

    def of_parameters(self, estimates: Array, truths: Array) -> Array:
        """The coordinates count as the points of a grid, each of weight 1."""
        errors = _errors(estimates, truths)
        count = errors.shape[1]
        return np.asarray(self(errors, np.zeros(count), Grid(np.arange(count), np.ones(count))))

    def grid(self, model: CurveModel, bandwidth: float, resolution: int) -> Grid:
        """All combinations of its `axes`."""
        return Grid.over(self.axes(model, bandwidth, resolution))

    def symbols(self) -> dict[str, float | None]:
        return {"squared_loss": self.power == 2}


def _trapezoid(axis: Array) -> Array:
    if len(axis) == 1:
        return np.ones(1)
    return np.convolve(np.diff(axis), [0.5, 0.5])


@dataclass(frozen=True, kw_only=True)
class OverInterval(Loss):
    """A loss on a grid whose spacing is tied to the bandwidth.

    Args:
        interval: [low, high], on each axis. The default is [0, 1] on a fixed design, and otherwise [-1, 1].
    """

    interval: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (ends := self.interval) is not None:
            require(len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf, "interval", "must be [low, high].")

    def region(self, model: CurveModel) -> tuple[float, float]:
        if self.interval is None:
            return model.region
        return self.interval[0], self.interval[1]

    def axes(self, model: CurveModel, bandwidth: float, resolution: int) -> list[Array]:
        low, high = self.region(model)
        per_bandwidth = round(resolution / _COARSER.get(model.dimension, _COARSEST))
        halvings = max(0, math.ceil(math.log2(bandwidth / (high - low)) + 1))  # for a window wider than the region
        step = bandwidth / per_bandwidth / 2**halvings
        count = (high - low) / step
        require(
            count <= limits.GRID_POINTS ** (1 / model.dimension),
            "bandwidth",
            f"= {bandwidth:.3g} needs over {limits.GRID_POINTS:,} grid points. Narrow loss.interval, or use mse.",
        )
        axis = np.append(low + step * np.arange(math.ceil(count - 1e-6)), high)
        if kinks := model.kinks(low, high):  # the bias peaks there
            axis = np.union1d(axis, np.clip(list(kinks), low, high))
        return [axis] * model.dimension


@dataclass(frozen=True, kw_only=True)
class Sup(OverInterval):
    """sup |estimate(x) - truth(x)| over `interval`."""

    option = "sup"
    name = "sup error"
    power = 1

    def axes(self, model: CurveModel, bandwidth: float, resolution: int) -> list[Array]:
        if model.dimension > 1:
            resolution = min(resolution, 64)
        return super().axes(model, bandwidth, resolution)

    def __call__(self, estimate: Array, truth: Array, grid: Grid) -> Any:
        from simstudy.losses.largest import largest_errors  # it needs numba, which plain functions do not

        errors = largest_errors(np.atleast_2d(estimate), truth)
        return errors if estimate.ndim > 1 else errors[0]

    def symbols(self) -> dict[str, float | None]:
        return {"sup_loss": True}


@dataclass(frozen=True, kw_only=True)
class MISE(OverInterval):
    """The integral of (estimate(x) - truth(x))^2 over `interval`. Its mean is the MISE."""

    option = "mise"
    name = "integrated squared error"
    power = 2

    def axes(self, model: CurveModel, bandwidth: float, resolution: int) -> list[Array]:
        enough = 16 if model.dimension == 1 else 8  # an integral needs fewer points than a supremum
        return super().axes(model, bandwidth, min(resolution, enough))

    def __call__(self, estimate: Array, truth: Array, grid: Grid) -> Any:
        return (grid.weights * np.square(estimate - truth)).sum(axis=-1)


@dataclass(frozen=True, kw_only=True)
class MSE(Loss):
    """(estimate(x) - truth(x))^2 at one point. Its mean is the MSE.

    Args:
        at: The point: one number for every axis, or one each. The default is 0.25 on a fixed design, otherwise 0.
    """

    option = "mse"
    name = "squared error"
    power = 2

    at: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.at is not None:
            object.__setattr__(self, "at", tuple(np.ravel(self.at).tolist()))

    def point(self, model: CurveModel) -> Array:
        """`at`, with a coordinate for each of the model's dimensions."""
        at = self.at or (model.point,)
        fits = len(at) in (1, model.dimension) and np.isfinite(at).all()
        require(fits, "loss.at", f"must be one point with {model.dimension} coordinate(s).")
        return np.resize(np.array(at, float), model.dimension)

    def region(self, model: CurveModel) -> tuple[float, float]:
        point = self.point(model)
        return point.min(), point.max()

    def axes(self, model: CurveModel, bandwidth: float, resolution: int) -> list[Array]:
        return list(self.point(model)[:, None])

    def __call__(self, estimate: Array, truth: Array, grid: Grid) -> Any:
        return np.square(estimate - truth).sum(axis=-1)


@dataclass(frozen=True, kw_only=True)
class Rho(Given):
    """The absolute error of FLPR's estimate of the errors' lag-one autocorrelation."""

    option = "rho"
    name = "error of the estimate of rho"

    def symbols(self) -> dict[str, float | None]:
        return {"rho_loss": True}


@dataclass(frozen=True, kw_only=True)
class CustomLoss(OverInterval):
    """A user's `function(estimate, truth)`. Curves come on the grid of the sup loss."""

    name = "loss"

    function: Callable[..., float]
    part: ClassVar[None] = None  # type: ignore[misc]

    def __call__(self, estimate: Array, truth: Array, grid: Grid) -> Any:
        if estimate.ndim > 1:
            return np.array([self(row, truth, grid) for row in estimate])
        return float(self.function(estimate.copy(), truth.copy()))

    def of_parameters(self, estimates: Array, truths: Array) -> Array:
        return np.array([float(self.function(*pair)) for pair in zip(_each(estimates), _each(truths))])


def _errors(estimates: Array, truths: Array) -> Array:
    """A row of errors for each replication. A truth that is one number serves every entry of its estimate."""
    return estimates.reshape(len(estimates), -1) - truths.reshape(len(truths), -1)


def _each(values: Array) -> list[Any]:
    """Each replication's value, as a float or as an array of its own."""
    return values.tolist() if values.ndim == 1 else list(values.copy())
