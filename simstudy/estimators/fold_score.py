"""The score that cross-validation minimises."""

import math

import numpy as np
from scipy.ndimage import map_coordinates

from simstudy.arrays import Array, product_points, readonly
from simstudy.compiled import fused
from simstudy.estimators.bandwidth import Context
from simstudy.estimators.folds import Folds
from simstudy.estimators.spread import thinned
from simstudy.windows.intrinsics import registers

_MOST_POINTS = 2e5  # of the grid from which a fit is read


@fused
def _fold_total(fit: Array, shape: tuple, low: Array, high: Array, x: Array, y: Array, stand_in: float) -> float:
    """The sum of (y - fit)^2, or of the fit if y is empty, over the points x that lie from `low` up to `high`.

    The fit is a flattened grid of that `shape`, and is read by multilinear interpolation.
    """
    dimension = len(shape)
    places = registers(shape)
    total = 0.0
    for i in range(len(x)):
        inside = True
        for axis in range(dimension):
            share = (x[i, axis] - low[axis]) / (high[axis] - low[axis])
            inside &= (share >= 0) & (share < 1)
            places[axis] = share * (shape[axis] - 1)
        if not inside:
            continue
        value = 0.0
        for corner in range(1 << dimension):
            index = 0
            weight = 1.0
            for axis in range(dimension):
                below = min(int(places[axis]), shape[axis] - 2)
                upper = (corner >> axis) & 1
                index = index * shape[axis] + below + upper
                weight *= places[axis] - below if upper else 1 - (places[axis] - below)
            value += weight * fit[np.uint64(index)]
        if not len(y):
            total += value
        else:
            total += (y[i] - (stand_in if math.isnan(value) else value)) ** 2
    return total


class Score:
    """The cross-validation score of a bandwidth, over the box from `low` to `high`.

    For a regression it is the sum of squared errors of prediction. Where the fit is undefined, the overall
    mean stands in and pays for it. For a density it is the integral of f^2, less twice the mean of f.
    """

    def __init__(self, context: Context, folds: Folds, low: Array, high: Array) -> None:
        self.context = context
        self.estimator = context.estimator.plain
        self.folds = folds
        self.low = low
        self.high = high

    def __call__(self, bandwidth: float) -> float:
        axes, fits = self._fits(bandwidth)
        shape = tuple(len(axis) for axis in axes)
        total = sum(self._total(fold, fit, shape) for fold, fit in enumerate(fits))
        if self.folds.y is not None:
            return total
        integral = np.square(fits).mean(axis=0).reshape(shape)
        for axis in axes:
            integral = np.trapezoid(integral, axis, axis=0)
        return float(integral) - 2 * total / self._scored_count()

    def mean_square(self, bandwidth: float) -> float:
        """A regression's score for each scored point, by which different blocks can be compared."""
        return self(bandwidth) / self._scored_count()

    def residuals(self, bandwidth: float) -> Array:
        """A regression's residuals at successive times, a pair a column. Each is from the fit without its fold."""
        axes, fits = self._fits(bandwidth)
        shape = [len(axis) for axis in axes]
        y = np.asarray(self.folds.y).ravel()
        n = self.context.n
        earlier = thinned(np.flatnonzero(np.arange(len(y)) % n < n - 1))
        rows = np.stack([earlier, earlier + 1])
        shares = (self.folds.x.reshape(len(y), -1)[rows] - self.low) / (self.high - self.low)
        places = np.moveaxis(shares * np.subtract(shape, 1), -1, 0)
        by_fold = [map_coordinates(np.reshape(fit, shape), places, order=1, cval=np.nan) for fit in fits]
        pairs = y[rows] - np.choose(self.folds.of(earlier % n), by_fold)
        return pairs[:, np.isfinite(pairs).all(axis=0)]

    def _scored_count(self) -> int:
        return sum(x.size for x, _ in self.folds.scored) // self.context.dimension

    def _fits(self, bandwidth: float) -> tuple[list[Array], list[Array]]:
        """The axes of a grid, and each fold's left-out fit on it."""
        axes = self._axes(bandwidth)
        widths = self.context.widths(bandwidth, self.context.n)
        return axes, self.estimator.left_out_fits(product_points(axes), widths, self.folds)

    def _axes(self, bandwidth: float) -> list[Array]:
        dimension = self.context.dimension
        per_bandwidth = 8 if dimension == 1 else 3
        steps = np.ceil((self.high - self.low) / bandwidth * per_bandwidth)
        counts = np.clip(steps, 8, int(_MOST_POINTS ** (1 / dimension))).astype(int) + 1
        return list(map(np.linspace, self.low, self.high, counts))

    def _total(self, fold: int, fit: Array, shape: tuple[int, ...]) -> float:
        x, y = self.folds.scored[fold]
        points = readonly(x.reshape(-1, len(shape)))
        if y is None:
            return _fold_total(readonly(fit), shape, self.low, self.high, points, readonly(np.empty(0)), 0.0)
        stand_in = self.folds.rest_means[fold]
        return _fold_total(readonly(fit), shape, self.low, self.high, points, readonly(y.ravel()), stand_in)
